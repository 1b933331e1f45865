#pragma once

#include <numbers>

#include "sgdphase/models/linear/paths/frozen_kernel.hpp"

namespace sgdphase {

/// One stage, of length τ, of the frozen linear drift dy = −2K y dt with noise, at any stiffness.
///
/// With x = 2τK, the exact impulse is φ(x) = (1 − e^(−x))/x times the frozen one. Here
/// φ = γ r + (1 − γ) r² with r = (1 + γx)⁻¹ and γ = 1 − 1/√2, which is L-stable and of order two.
/// Noise is first multiplied by G(x), G² = 1/φ − x/2, which gives every mode its exact stationary
/// variance however long the stage is.
template <class T, class Frozen>
class Relaxation {
  static constexpr double gamma = 1 - 1 / std::numbers::sqrt2;

 public:
  explicit Relaxation(int dim) : dim_(dim), kernel_(dim), boost_(dim), once_(dim) {}

  template <class Point>
  void freeze(const Point& at, const T& unmodelled, const T& tau) {
    tau_ = tau;
    kernel_.freeze(at, unmodelled, 2 * gamma * tau);
    for (int k = 0; k < dim_; ++k) boost_[k] = boost_at(2.0 * tau * kernel_.diagonal(k));
  }

  /// Turns the noise in `zeta` into the stage's impulse, φ (2τ y + G · spread · noise).
  void impulse(const T* y, const T& spread, T* zeta) {
    for (int k = 0; k < dim_; ++k)
      once_[k] = zeta[k] = 2.0 * tau_ * y[k] + spread * boost_[k] * zeta[k];
    kernel_.solve(once_.data());
    for (int k = 0; k < dim_; ++k) zeta[k] = gamma * zeta[k] + (1 - gamma) * once_[k];
    kernel_.solve(zeta);
  }

  /// The share of mode k's quadratic variation that the two impulses of a step miss:
  /// 1 − φ − xφ²/2, which this matches at both ends and within 0.02 between them.
  T missed_variation(int k) const {
    const T x = 2.0 * tau_ * kernel_.diagonal(k);
    return square(x) / (3.0 + x * (1.5 + x));
  }

  /// out = y − K ζ
  void predict(const T* y, const T* zeta, T* out) const {
    for (int k = 0; k < dim_; ++k) out[k] = y[k];
    kernel_.subtract(zeta, out);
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
  Frozen kernel_;
  Buffer<T> boost_;
  Buffer<T> once_;
  T tau_{};
};

}  // namespace sgdphase
