#pragma once

#include <memory>

#include "sgdphase/models/any_loss.hpp"
#include "sgdphase/models/model.hpp"

namespace sgdphase {

/// Both throw InputError if the loss has no samples or no weights.
Start sample_start(const AnyLoss& loss);
std::unique_ptr<Landscape> sample_landscape(std::unique_ptr<const AnyLoss> loss);

/// λ_max(Hf(w)).
double sample_sharpness(const AnyLoss& loss, std::span<const double> w);

}  // namespace sgdphase
