#pragma once

#include "sgdphase/kernel/sample_steppers.hpp"
#include "sgdphase/kernel/stepper_lanes.hpp"

namespace sgdphase {

/// The path kernel of any SampleLoss.
template <SampleLoss Loss>
class SampleKernel final : public Kernel {
 public:
  SampleKernel(const ModelSettings& settings, const Data& data, Site site)
      : loss_(settings, data, site) {}

  std::unique_ptr<Lanes> lanes(const Stepping& stepping) const override {
    return make_lanes<SampleSgd<Loss>, SampleSde<Loss, 1>, SampleSde<Loss, 2>>(loss_, stepping);
  }

 private:
  Loss loss_;
};

}  // namespace sgdphase
