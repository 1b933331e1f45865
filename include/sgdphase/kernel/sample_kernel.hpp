#pragma once

#include "sgdphase/kernel/euler.hpp"
#include "sgdphase/kernel/sample_gradient.hpp"
#include "sgdphase/kernel/sample_sde.hpp"
#include "sgdphase/kernel/sgd.hpp"
#include "sgdphase/kernel/trapezoid.hpp"

namespace sgdphase {

/// The path kernel of any SampleLoss.
template <SampleLoss Loss>
class SampleKernel final : public Kernel {
 public:
  SampleKernel(const ModelSettings& settings, const Data& data, Site site)
      : problem_{Loss(settings, data, site), data.noise} {}

  std::unique_ptr<Lanes> lanes(const Stepping& stepping) const override {
    if (stepping.dynamics == Dynamics::sgd) return sgd_lanes(stepping);
    if (stepping.scheme == Scheme::euler) {
      return make_lanes<Euler<SampleSde<Loss, ScalarGram>>>(problem_, stepping);
    }
    if (FactoredGram<Loss>::affordable(problem_.loss)) {
      return make_lanes<Trapezoid<SampleSde<Loss, FactoredGram>>>(problem_, stepping);
    }
    return make_lanes<Trapezoid<SampleSde<Loss, ScalarGram>>>(problem_, stepping);
  }

 private:
  std::unique_ptr<Lanes> sgd_lanes(const Stepping& stepping) const {
    using Pass = SamplePass<Loss, double>;
    if constexpr (Pass::lanes_draw_rows) {
      if (stepping.batch < infinity && !Pass::suits_one_path(problem_.loss, stepping.batch)) {
        return make_lanes<Sgd<SampleGradient<Loss, Pack>>>(problem_, stepping);
      }
    }
    return make_lanes<Sgd<SampleGradient<Loss, double>>>(problem_, stepping);
  }

  SampleProblem<Loss> problem_;
};

}  // namespace sgdphase
