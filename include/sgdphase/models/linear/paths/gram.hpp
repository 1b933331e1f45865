#pragma once

#include "sgdphase/kernel/shifted_cholesky.hpp"
#include "sgdphase/simd/extent.hpp"

// Two forms of the linear network's Gram matrix K = S^(1/2) Θ S^(1/2).

namespace sgdphase {

/// With Θ taken as θ I + gain ββᵀ, in O(d). That is right, or nearly, if W_1 starts at 0.
template <class T, int N>
class RankOneGram {
 public:
  static constexpr bool implicit = true;
  static constexpr bool dense = false;

  explicit RankOneGram(int dim) : dim_(dim), diagonal_(dim), b_(dim), first_{b_, b_, T()} {}

  template <class Point>
  void freeze(const Point& point, const T& unmodelled) {
    gain_ = point.at.gain;
    for (int k = 0; k < dim_; ++k) {
      diagonal_[k] = square(point.roots[k]) * (point.at.theta + unmodelled);
      b_[k] = point.roots[k] * point.at.beta[k];
    }
  }

  /// By Sherman and Morrison's formula.
  void factor(std::size_t slot, const T& c) {
    if (others_.size() < slot) add_slots(slot);
    auto& [resolvent, solved_b, correction] = slot == 0 ? first_ : others_[slot - 1];
    for (int k = 0; k < dim_; ++k) {
      resolvent[k] = 1.0 / (1.0 + c * diagonal_[k]);
      solved_b[k] = resolvent[k] * b_[k];
    }
    correction = c * gain_ / (1.0 + c * gain_ * dot(solved_b, b_, dim_));
  }

  void solve(std::size_t slot, const T* v, T* out) const {
    const auto& [resolvent, solved_b, correction] = slot == 0 ? first_ : others_[slot - 1];
    const T along = correction * dot(solved_b, v, dim_);
    for (int k = 0; k < dim_; ++k) out[k] = resolvent[k] * v[k] - along * solved_b[k];
  }

  void multiply(const T* v, T* out) const {
    const T along = gain_ * dot(b_, v, dim_);
    for (int k = 0; k < dim_; ++k) out[k] = diagonal_[k] * v[k] + along * b_[k];
  }

 private:
  struct Factor {
    BufferOf<T, N> resolvent;
    BufferOf<T, N> solved_b;
    T correction;
  };

  [[gnu::noinline]] void add_slots(std::size_t count) { others_.resize(count, first_); }

  Extent<N> dim_;
  BufferOf<T, N> diagonal_;
  BufferOf<T, N> b_;
  T gain_{};
  Factor first_;  ///< Most steps need no other.
  std::vector<Factor> others_;
};

/// With Θ itself, which costs d passes over the weights and a factorisation.
template <class T, int N>
class DenseGram : public ShiftedCholesky<T> {
 public:
  static constexpr bool implicit = true;
  static constexpr bool dense = true;

  using ShiftedCholesky<T>::ShiftedCholesky;

  template <class Point>
  void freeze(const Point& point, const T& /*unmodelled*/) {
    T* const K = this->lower();
    point.find_theta(K);
    for (int i = 0; i < point.dim(); ++i) {
      for (int j = 0; j <= i; ++j) K[triangle(i) + j] *= point.roots[i] * point.roots[j];
    }
  }
};

}  // namespace sgdphase
