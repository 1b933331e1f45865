#pragma once

#include <memory>

#include "sgdphase/models/loss_derivatives.hpp"
#include "sgdphase/models/mlp/layered_loss.hpp"

namespace sgdphase {

/// By matrix products over batches of rows. The data and w must outlive it. It keeps the passes
/// over as many batches as fit in `kept_numbers`, and repeats the others.
std::unique_ptr<LossDerivatives> network_derivatives(const LayeredLoss& loss,
                                                     std::span<const double> w,
                                                     Count kept_numbers = 16'000'000);

}  // namespace sgdphase
