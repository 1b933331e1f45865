#include "sgdphase/kernel/module.hpp"
#include "sgdphase/kernel/stepper_lanes.hpp"
#include "sgdphase/models/linear/paths/dense_network.hpp"
#include "sgdphase/models/linear/paths/reduced_network.hpp"
#include "sgdphase/models/linear/paths/trapezoid.hpp"

namespace sgdphase {
namespace {

class LinearKernel final : public Kernel {
 public:
  explicit LinearKernel(LinearSystem system) : system_(std::move(system)) {}

  std::unique_ptr<Lanes> lanes(const Stepping& stepping) const override {
    if (system_.constant_start) return lanes_of<ReducedNetwork<Pack>>(stepping);
    // A pack of paths, with its midpoints, should fit in the second-level cache.
    constexpr Count cache_bytes = 512 * 1024;
    const bool wide = 2 * system_.shape.size() * sizeof(Pack) > cache_bytes &&
                      system_.shape.width >= 2 * lanes_in<Pack>;
    return wide ? lanes_of<DenseNetwork<double>>(stepping) : lanes_of<DenseNetwork<Pack>>(stepping);
  }

 private:
  template <class Network>
  std::unique_ptr<Lanes> lanes_of(const Stepping& stepping) const {
    if constexpr (!std::is_same_v<Network, ReducedNetwork<Pack>>) {
      // Stages that outlast a mode need that mode's true drift.
      const auto [least, most] = std::ranges::minmax(system_.inputs->eigenvalues);
      const bool trapezoid =
          stepping.dynamics == Dynamics::sde && stepping.scheme == Scheme::trapezoid;
      if (trapezoid && system_.unmodelled > 0 && most > 2 * least) {
        return std::make_unique<StepperLanes<LinearTrapezoid<Network, DenseKernel>>>(system_,
                                                                                     stepping);
      }
    }
    return make_lanes<LinearSgd<Network>, LinearEuler<Network>, LinearTrapezoid<Network>>(system_,
                                                                                          stepping);
  }

  LinearSystem system_;
};

}  // namespace

SGDPHASE_EXPORT Kernel* sgdphase_kernel(const LinearSystem& system) {
  return new LinearKernel(system);
}

}  // namespace sgdphase
