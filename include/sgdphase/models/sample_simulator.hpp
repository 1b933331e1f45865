#pragma once

#include "sgdphase/paths/module.hpp"
#include "sgdphase/paths/simulator.hpp"

namespace sgdphase {

/// The paths of the SampleLoss that settings.kind names.
inline std::unique_ptr<Simulator> sample_loss_simulator(const ModelSettings& settings,
                                                        const Data& data, Site site) {
  return std::make_unique<Simulator>(load_kernel(settings.kind, settings, data, site));
}

}  // namespace sgdphase
