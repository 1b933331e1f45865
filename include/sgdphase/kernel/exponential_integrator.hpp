#pragma once

#include <numbers>

#include "sgdphase/simd/extent.hpp"

namespace sgdphase {

/// Functions of x = 2τK for one stage, of length τ, of the frozen linear system, at any stiffness.
///
/// The exact increment is φ(x) = (1 − e^(−x))/x times Euler's. Here φ = γ r + (1 − γ) r², with
/// r = (1 + γx)⁻¹ and γ = 1 − 1/√2, which is L-stable and of order two.
template <class T, class Gram, int N>
class ExponentialIntegrator {
  static constexpr double gamma = 1 - 1 / std::numbers::sqrt2;

 public:
  /// What a stage does to one mode with x ≤ 1.
  struct Mode {
    T decay;    ///< R = 1 − xφ
    T stretch;  ///< −log R / x: the time that such a decay really takes, over τ.
    T noise;    ///< R/φ: the factor on noise in proportion to the mode that keeps its variance.

    explicit Mode(const T& x) {
      const T top = 1.0 - (1 - 2 * gamma) * x;
      const T square_part = square(1.0 + gamma * x), linear_part = 1.0 + square(gamma) * x;
      const T inverse = top / (square_part * linear_part);
      decay = inverse * linear_part;
      noise = inverse * square_part;
      // A fit on [0, 1], right to 1e-4.
      stretch = 1.0 + square(x) * (0.04055 + x * (0.00266 + 0.00528 * x));
    }
  };

  ExponentialIntegrator(Gram& gram, int dim) : gram_(gram), dim_(dim), once_(dim), twice_(dim) {}

  /// `stiffness` is about the largest x.
  void freeze(const T& tau, const T& stiffness, bool noisy) {
    gram_.factor(0, 2 * gamma * tau);
    weights_.clear();
    if (!noisy) return;
    for (double pole = pole_ratio;; pole *= pole_ratio) {
      const auto felt = stiffness > std::max(pole / 256, 2.0) && stiffness < infinity;
      if (!any(felt)) break;
      weights_.push_back(select(felt, T(pole_weight * std::sqrt(pole)), T(0.0)));
      gram_.factor(weights_.size(), 2 / pole * tau);
    }
  }

  /// out = φ v, where the two may be the same.
  void apply_phi(const T* v, T* out) {
    gram_.solve(0, v, once_.data());
    for (int k = 0; k < dim_; ++k) once_[k] = gamma * v[k] + (1 - gamma) * once_[k];
    gram_.solve(0, once_.data(), out);
  }

  /// The increment of one implicit Euler step of the drift, of any length.
  [[gnu::noinline]] void drift_over(const T& time, const T* y, T* zeta) {
    for (int k = 0; k < dim_; ++k) zeta[k] = 2.0 * time * y[k];
    gram_.factor(weights_.size() + 1, 2.0 * time);
    gram_.solve(weights_.size() + 1, zeta, zeta);
  }

  /// v ← G v. Noise times G, with G² = 1/φ − x/2, gives every mode its stationary variance however
  /// long the stage is. G − 1 grows like √(x/2), which is a sum over poles t of multiples of
  /// x/(x + t); with the factor 1 − r, that sum is right to a few percent of G.
  void boost(T* v) {
    if (!weights_.empty()) apply_poles(v);
  }

  /// v ← (1 − r²) v. The two increments of a step miss the share 1 − φ − xφ²/2 of a mode's
  /// quadratic variation, and this is the root of that share to within 0.03.
  void keep_unresolved(T* v) {
    resolve_twice(v);
    for (int k = 0; k < dim_; ++k) v[k] -= twice_[k];
  }

  /// Of the variance that noise would give a direction in a stage if nothing relaxed:
  struct Shares {
    T bridge;  ///< what acts like a Brownian bridge, and
    T jitter;  ///< the stationary part from modes that relax several times.
  };

  Shares shares_along(const T* p) {
    resolve_twice(p);
    T bridge(0.0), jitter(0.0);
    for (int k = 0; k < dim_; ++k) {
      const T slow = 2.0 * once_[k] - twice_[k];
      bridge += square(slow);
      jitter += once_[k] * (p[k] - slow);
    }
    const T inverse = 1.0 / (dot(p, p, dim_) + tiny);
    return {bridge * inverse, max(0.2 * jitter * inverse, T(0.0))};
  }

 private:
  static constexpr double pole_ratio = 64;
  static constexpr double pole_weight =
      6 * std::numbers::ln2 / std::numbers::pi / std::numbers::sqrt2;

  [[gnu::noinline]] void resolve_twice(const T* v) {
    gram_.solve(0, v, once_.data());
    gram_.solve(0, once_.data(), twice_.data());
  }

  [[gnu::noinline]] void apply_poles(T* v) {
    std::ranges::fill(twice_, T(0.0));
    for (std::size_t pole = 0; pole < weights_.size(); ++pole) {
      gram_.solve(pole + 1, v, once_.data());
      for (int k = 0; k < dim_; ++k) twice_[k] += weights_[pole] * (v[k] - once_[k]);
    }
    gram_.solve(0, twice_.data(), once_.data());
    for (int k = 0; k < dim_; ++k) v[k] += twice_[k] - once_[k];
  }

  Gram& gram_;
  Extent<N> dim_;
  BufferOf<T, N> once_;
  BufferOf<T, N> twice_;
  Buffer<T> weights_;  ///< One a pole that some lane feels.
};

}  // namespace sgdphase
