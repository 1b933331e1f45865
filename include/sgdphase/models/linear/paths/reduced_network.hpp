#pragma once

#include "sgdphase/kernel/layout.hpp"
#include "sgdphase/models/linear/paths/linearization.hpp"
#include "sgdphase/models/linear/paths/system.hpp"

namespace sgdphase {

/// The network from the constant start, which stays on W_1 = 1uᵀ, W_l = c 11ᵀ, W_L = n 1ᵀ.
///
/// Its d + 2 numbers are v = √q u, z = qc and m = √q n. In them it is a network of width one whose
/// L − 2 hidden weights are all z. The stored number is √(L − 2) z, so that distances are kept.
template <class T, int N = 0>
class ReducedNetwork {
 public:
  using Scalar = T;
  using Linearized = Linearization<T, N, 3>;
  static constexpr int extent = N;
  static constexpr bool exact = true;

  explicit ReducedNetwork(const LinearSystem& system)
      : dim_(system.shape.dim),
        hidden_(system.shape.depth - 2),
        scale_(std::sqrt(std::max(hidden_, 1))),
        z0_(hidden_ > 0 ? system.shape.width * system.start[system.shape.offset(1)] : 1),
        m0_(std::sqrt(system.shape.width) * system.start.back()) {
    std::vector<double> w0(dim_);
    w0.insert(w0.end(), {scale_ * z0_, m0_});
    layout_ = Layout::plain<T>(w0);
  }

  const Layout& layout() const { return layout_; }

  Linearized blank_linearization() const { return {dim_, 3}; }

  /// As in DenseNetwork.
  void evaluate(const T* w, Linearized& at) const {
    const T z = w[dim_] * (1 / scale_);
    const T m = w[dim_ + 1];
    T lower_power(hidden_ > 0 ? 1.0 : 0.0);  // z^(L−3)
    for (int k = 1; k < hidden_; ++k) lower_power *= z;
    const T power = hidden_ > 0 ? lower_power * z : T(1.0);
    // β = factor · v. The factor, then its derivatives in the last two stored numbers:
    const T factor = at.backward[0] = m * power;
    at.backward[1] = scale_ * m * lower_power;
    at.backward[2] = power;
    for (int k = 0; k < dim_; ++k) at.beta[k] = factor * w[k];
  }

  void linearise(const T* w, Linearized& at) const {
    evaluate(w, at);
    const T factor = at.backward[0], by_z = at.backward[1], by_m = at.backward[2];
    const T moved_z = w[dim_] - scale_ * z0_;
    const T moved_m = w[dim_ + 1] - m0_;
    const T outward = factor + by_z * moved_z + by_m * moved_m;
    for (int k = 0; k < dim_; ++k) at.outward[k] = outward * w[k];
    at.squared_distance = dot(w, w, dim_) + square(moved_z) + square(moved_m);
    at.theta = square(factor);
    const T inverse = 1.0 / (at.theta + tiny);
    const T hidden_gain = square(by_z) * inverse;
    const T last_gain = square(by_m) * inverse;
    at.gain = hidden_gain + last_gain;
    at.cross_gain = hidden_gain * (2.0 * last_gain + (1 - 1 / square(scale_)) * hidden_gain);
  }

  /// The linearization leaves nothing out.
  template <bool Measure>
  T descend(const T* w, const Linearized& at, const T* xi, const T* from, T* to) const {
    const T along = dot(w, xi, dim_);
    for (int k = 0; k < dim_; ++k) to[k] = from[k] - at.backward[0] * xi[k];
    to[dim_] = from[dim_] - at.backward[1] * along;
    to[dim_ + 1] = from[dim_ + 1] - at.backward[2] * along;
    return T(0.0);
  }

 private:
  Extent<N> dim_;
  int hidden_;
  double scale_;
  double z0_;
  double m0_;
  Layout layout_;
};

}  // namespace sgdphase
