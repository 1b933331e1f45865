#pragma once

#include "sgdphase/ensemble/simulator.hpp"
#include "sgdphase/models/any_loss.hpp"

namespace sgdphase {

/// The paths of a mean of losses, given its kernel.
std::unique_ptr<Simulator> sample_simulator(std::unique_ptr<Kernel> kernel,
                                            const std::shared_ptr<const AnyLoss>& loss,
                                            const Data& data);

}  // namespace sgdphase
