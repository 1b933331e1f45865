#pragma once

#include "sgdphase/simd/lanewise.hpp"

// The matrix K = S^(1/2) Θ S^(1/2) of the linear drift dy = −2K y dt, frozen at a point. Both forms
// provide freeze(point, unmodelled, c), diagonal(k), solve(v): v ← (I + cK)⁻¹ v, and
// subtract(ζ, y): y ← y − Kζ.

namespace sgdphase {

/// With Θ taken as θ I + gain ββᵀ, in O(d). That is right, or nearly, if W_1 starts at 0.
template <class T>
class RankOneKernel {
 public:
  explicit RankOneKernel(int dim)
      : dim_(dim), diagonal_(dim), b_(dim), resolvent_(dim), solved_b_(dim) {}

  template <class Point>
  void freeze(const Point& at, const T& unmodelled, const T& c) {
    gain_ = at.tangent.gain;
    for (int k = 0; k < dim_; ++k) {
      diagonal_[k] = square(at.roots[k]) * (at.tangent.theta + unmodelled);
      b_[k] = at.roots[k] * at.tangent.beta[k];
      resolvent_[k] = 1.0 / (1.0 + c * diagonal_[k]);
      solved_b_[k] = resolvent_[k] * b_[k];
    }
    correction_ = c * gain_ / (1.0 + c * gain_ * dot(solved_b_, b_, dim_));  // Sherman–Morrison
  }

  T diagonal(int k) const { return diagonal_[k] + gain_ * square(b_[k]); }

  void solve(T* v) const {
    const T along = correction_ * dot(solved_b_, v, dim_);
    for (int k = 0; k < dim_; ++k) v[k] = resolvent_[k] * v[k] - along * solved_b_[k];
  }

  void subtract(const T* zeta, T* y) const {
    const T along = gain_ * dot(b_, zeta, dim_);
    for (int k = 0; k < dim_; ++k) y[k] -= diagonal_[k] * zeta[k] + along * b_[k];
  }

 private:
  int dim_;
  Buffer<T> diagonal_;
  Buffer<T> b_;
  Buffer<T> resolvent_;
  Buffer<T> solved_b_;
  T gain_{};
  T correction_{};
};

/// With Θ itself, which costs d passes over the weights and a factorisation I + cK = L D Lᵀ.
template <class T>
class DenseKernel {
 public:
  explicit DenseKernel(int dim)
      : dim_(dim), kernel_(triangle(dim)), factor_(kernel_), scaled_row_(dim) {}

  template <class Point>
  void freeze(const Point& at, const T& /*unmodelled*/, const T& c) {
    at.find_theta(kernel_.data());
    for (int i = 0; i < dim_; ++i) {
      T* const K = &kernel_[triangle(i)];
      T* const L = &factor_[triangle(i)];  // Its diagonal holds 1/D.
      for (int j = 0; j <= i; ++j) {
        K[j] *= at.roots[i] * at.roots[j];
        const T* const above = &factor_[triangle(j)];
        T rest = c * K[j];
        for (int k = 0; k < j; ++k) rest -= scaled_row_[k] * above[k];
        scaled_row_[j] = rest;
        L[j] = j < i ? rest * above[j] : 1.0 / (1.0 + rest);
      }
    }
  }

  T diagonal(int k) const { return kernel_[triangle(k) + k]; }

  void solve(T* v) const {
    for (int i = 1; i < dim_; ++i) v[i] -= dot(&factor_[triangle(i)], v, i);
    for (int i = 0; i < dim_; ++i) v[i] *= factor_[triangle(i) + i];
    for (int i = dim_ - 1; i > 0; --i) {
      for (int j = 0; j < i; ++j) v[j] -= factor_[triangle(i) + j] * v[i];
    }
  }

  void subtract(const T* zeta, T* y) const {
    for (int i = 0; i < dim_; ++i) {
      const T* const K = &kernel_[triangle(i)];
      y[i] -= dot(K, zeta, i + 1);
      for (int j = 0; j < i; ++j) y[j] -= K[j] * zeta[i];
    }
  }

 private:
  int dim_;
  Buffer<T> kernel_;
  Buffer<T> factor_;
  Buffer<T> scaled_row_;
};

}  // namespace sgdphase
