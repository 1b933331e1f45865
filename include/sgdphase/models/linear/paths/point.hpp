#pragma once

#include "sgdphase/kernel/sde_system.hpp"
#include "sgdphase/models/linear/paths/linearization.hpp"
#include "sgdphase/models/linear/paths/system.hpp"

namespace sgdphase {

/// A point of a path of the linear network, whose residuals are y = S^(1/2) α. An SdePoint.
template <class Network>
class PathPoint {
  using T = typename Network::Scalar;
  static constexpr int N = Network::extent;

 public:
  PathPoint(const LinearSystem& system, Network& network)
      : at(network.blank_linearization()),
        roots(system.shape.dim),
        y(system.shape.dim),
        outward(y),
        target_(system.shape.dim),
        network_(network),
        xi_(at.beta.size()) {
    for (int k = 0; k < dim(); ++k) {
      roots[k] = std::sqrt(system.inputs->eigenvalues[k]);
      target_[k] = system.target[k];
    }
  }

  typename Network::Linearized at;
  BufferOf<double, N> roots;  ///< The diagonal of S^(1/2).
  BufferOf<T, N> y;
  BufferOf<T, N> outward;
  T loss{};
  T distance{};

  int dim() const { return static_cast<int>(y.size()); }

  void evaluate(const T* w, const PathPoint* /*nearby*/ = nullptr) {
    network_.linearise(w, at);
    find_error(w);
    distance = sqrt(at.squared_distance);
    const T inverse = 1.0 / (distance + std::sqrt(tiny));
    for (int k = 0; k < dim(); ++k) outward[k] = roots[k] * (inverse * at.outward[k]);
  }

  void evaluate_residual(const T* w, const PathPoint* /*nearby*/) {
    network_.evaluate(w, at);
    find_error(w);
  }

  /// The lower triangle of Θ.
  void find_theta(T* theta) const { network_.find_theta(w_, at, theta); }

  /// Estimates of ‖Θ‖ and ‖∇²β‖, given the part of Θ that the linearization leaves out.
  struct Norms {
    T theta;
    T squared_curvature;
    T squared_error;  ///< ‖α‖²
  };

  Norms norms(const T& unmodelled) const {
    T alpha_squared(0.0), beta_squared(0.0);
    for (int k = 0; k < dim(); ++k) {
      alpha_squared += square(at.beta[k] - target_[k]);
      beta_squared += square(at.beta[k]);
    }
    // The curvature comes from the blocks that join W_1 to the other layers and those to each
    // other.
    return {at.theta + unmodelled + at.gain * beta_squared,
            (at.theta + unmodelled) * at.gain + at.cross_gain * beta_squared, alpha_squared};
  }

  void descend(const T* zeta, double weight, const T* from, T* to) {
    for (int k = 0; k < dim(); ++k) xi_[k] = weight * roots[k] * zeta[k];
    network_.template descend<false>(w_, at, xi_.data(), from, to);
  }

  /// The same with weight 1, which also measures along this move what the linearization leaves out
  /// of Θ. One direction underestimates that, so recent ones are remembered. Returns ‖S^(1/2) ζ‖².
  T descend_and_learn(const T* zeta, const T* from, T* to, T& unmodelled) {
    for (int k = 0; k < dim(); ++k) xi_[k] = roots[k] * zeta[k];
    const T left_out = network_.template descend<true>(w_, at, xi_.data(), from, to);
    const T size = dot(xi_, xi_, dim());
    if constexpr (!Network::exact) unmodelled = max(left_out / (size + tiny), 0.75 * unmodelled);
    return size;
  }

 private:
  void find_error(const T* w) {
    w_ = w;
    T f(0.0);
    for (int k = 0; k < dim(); ++k) {
      y[k] = roots[k] * (at.beta[k] - target_[k]);
      f += square(y[k]);
    }
    loss = f;
  }

  BufferOf<double, N> target_;
  Network& network_;
  const T* w_ = nullptr;
  BufferOf<T, N> xi_;
};

}  // namespace sgdphase
