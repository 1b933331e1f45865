#pragma once

#include <memory>

#include "sgdphase/models/any_loss.hpp"
#include "sgdphase/models/model.hpp"

namespace sgdphase {

/// Both throw InputError if the loss has no samples or no weights.
Start sample_start(const AnyLoss& loss);
std::unique_ptr<Landscape> sample_landscape(std::unique_ptr<const AnyLoss> loss);

/// λ_max(Hf(w)) along a path: to 1e-4 at worst, and mostly to 1e-7.
double sample_sharpness(const AnyLoss& loss, std::span<const double> w);

}  // namespace sgdphase
