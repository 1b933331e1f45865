#pragma once

#include <numbers>

#include "sgdphase/models/linear/paths/point.hpp"

namespace sgdphase {

/// The frozen linear drift dy = −2K y dt over one stage of length τ, with
/// K = S^(1/2) (θ I + c ββᵀ) S^(1/2), solved in O(d) at any stiffness.
///
/// With x = 2τK, the exact impulse is φ(x) = (1 − e^(−x))/x times the frozen one. Here
/// φ = γ r + (1 − γ) r² with r = (1 + γx)⁻¹ and γ = 1 − 1/√2, which is L-stable and of order two.
/// Noise is first multiplied by G(x), G² = 1/φ − x/2, which gives every mode its exact stationary
/// variance however long the stage is.
template <class T>
class Relaxation {
  static constexpr double gamma = 1 - 1 / std::numbers::sqrt2;

 public:
  explicit Relaxation(int dim)
      : dim_(dim), diagonal_(dim), b_(dim), resolvent_(dim), solved_b_(dim), boost_(dim) {}

  template <class Point>
  void freeze(const Point& at, const T& theta, const T& tau) {
    gain_ = at.tangent.gain;
    T coupling(0.0);
    for (int k = 0; k < dim_; ++k) {
      diagonal_[k] = square(at.roots[k]) * theta;
      b_[k] = at.roots[k] * at.tangent.beta[k];
      resolvent_[k] = 1.0 / (1.0 + 2 * gamma * tau * diagonal_[k]);
      solved_b_[k] = resolvent_[k] * b_[k];
      coupling += solved_b_[k] * b_[k];
      const T x = 2.0 * tau * (diagonal_[k] + gain_ * square(b_[k]));
      boost_[k] = boost_at(x);
    }
    const T weight = 2 * gamma * tau * gain_;
    rank_one_ = weight / (1.0 + weight * coupling);  // Sherman–Morrison
  }

  const T& boost(int k) const { return boost_[k]; }

  /// v ← φ v
  void filter(T* v) const {
    const T first = rank_one_ * dot(solved_b_, v, dim_);
    T second(0.0);
    for (int k = 0; k < dim_; ++k) {
      v[k] = gamma * v[k] + (1 - gamma) * (resolvent_[k] * v[k] - first * solved_b_[k]);
      second += solved_b_[k] * v[k];
    }
    second *= rank_one_;
    for (int k = 0; k < dim_; ++k) v[k] = resolvent_[k] * v[k] - second * solved_b_[k];
  }

  /// out = y − K ζ
  void predict(const T* y, const T* zeta, T* out) const {
    const T along = gain_ * dot(b_, zeta, dim_);
    for (int k = 0; k < dim_; ++k) out[k] = y[k] - diagonal_[k] * zeta[k] - along * b_[k];
  }

 private:
  /// G(x), by its series where that is right to 1e-4, which spares most steps a division and a
  /// root.
  static T boost_at(const T& x) {
    const T series = 1.0 + 0.25 * square(gamma * x) * (1.0 - square(gamma) * x);
    const auto stiff = x > 0.5;
    if (!any(stiff)) return series;
    return select(stiff, sqrt(1.0 + square(gamma * x) / (2.0 + 2 * square(gamma) * x)), series);
  }
  int dim_;
  Buffer<T> diagonal_;
  Buffer<T> b_;
  Buffer<T> resolvent_;
  Buffer<T> solved_b_;
  Buffer<T> boost_;

  T gain_{};
  T rank_one_{};
};

}  // namespace sgdphase
