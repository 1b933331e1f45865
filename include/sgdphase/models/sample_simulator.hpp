#pragma once

#include "sgdphase/ensemble/simulator.hpp"
#include "sgdphase/models/any_loss.hpp"

namespace sgdphase {

/// What the paths need of a mean of losses, but for its kernel.
PathModel sample_path_model(const std::shared_ptr<const AnyLoss>& loss, const Data& data);

}  // namespace sgdphase
