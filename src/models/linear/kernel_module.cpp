#include "sgdphase/kernel/euler.hpp"
#include "sgdphase/kernel/module.hpp"
#include "sgdphase/kernel/sgd.hpp"
#include "sgdphase/kernel/trapezoid.hpp"
#include "sgdphase/models/linear/paths/dense_network.hpp"
#include "sgdphase/models/linear/paths/linear_gradient.hpp"
#include "sgdphase/models/linear/paths/linear_sde.hpp"
#include "sgdphase/models/linear/paths/reduced_network.hpp"

namespace sgdphase {
namespace {

class LinearKernel final : public Kernel {
 public:
  explicit LinearKernel(LinearSystem system) : system_(std::move(system)) {}

  std::unique_ptr<Lanes> lanes(const Stepping& stepping) const override {
    if (system_.reduced) return lanes_of<ReducedNetwork<Pack>>(stepping);
    // A pack of paths, with its midpoints, should fit in the second-level cache.
    constexpr Count cache_bytes = 512 * 1024;
    const bool wide = 2 * system_.shape.size() * sizeof(Pack) > cache_bytes &&
                      system_.shape.width >= 2 * lanes_in<Pack>;
    return wide || stepping.one_path ? lanes_of<DenseNetwork<double>>(stepping)
                                     : lanes_of<DenseNetwork<Pack>>(stepping);
  }

 private:
  template <class Network>
  std::unique_ptr<Lanes> lanes_of(const Stepping& stepping) const {
    if (stepping.dynamics == Dynamics::sgd) {
      return make_lanes<Sgd<LinearGradient<Network>>>(system_, stepping);
    }
    if (stepping.scheme == Scheme::euler) {
      return make_lanes<Euler<LinearSde<Network>>>(system_, stepping);
    }
    if constexpr (!Network::exact) {
      if (system_.needs_dense_gram) {
        return make_lanes<Trapezoid<LinearSde<Network, DenseGram>>>(system_, stepping);
      }
    }
    return make_lanes<Trapezoid<LinearSde<Network>>>(system_, stepping);
  }

  LinearSystem system_;
};

}  // namespace

SGDPHASE_EXPORT Kernel* sgdphase_kernel(const LinearSystem& system) {
  return new LinearKernel(system);
}

}  // namespace sgdphase
