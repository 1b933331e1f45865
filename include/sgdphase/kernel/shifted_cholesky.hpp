#pragma once

#include "sgdphase/simd/lanewise.hpp"

namespace sgdphase {

/// A semidefinite matrix K, with I + cK = L D Lᵀ for several c at a time.
template <class T>
class ShiftedCholesky {
 public:
  explicit ShiftedCholesky(int size) : size_(size), lower_(triangle(size)), scaled_row_(size) {}

  /// K's packed lower triangle, for the caller to fill.
  T* lower() { return lower_.data(); }

  T frobenius_norm() const {
    T sum(0.0);
    for (int i = 0; i < size_; ++i) {
      const T* const K = &lower_[triangle(i)];
      sum += 2.0 * dot(K, K, i + 1) - square(K[i]);
    }
    return sqrt(sum);
  }

  [[gnu::noinline]] void factor(std::size_t slot, const T& c) {
    if (factors_.size() <= slot) factors_.resize(slot + 1, lower_);
    T* const factor = factors_[slot].data();  // Its diagonal holds 1/D.
    for (int i = 0; i < size_; ++i) {
      T* const L = factor + triangle(i);
      for (int j = 0; j <= i; ++j) {
        const T* const above = factor + triangle(j);
        T rest = c * lower_[triangle(i) + j];
        for (int k = 0; k < j; ++k) rest -= scaled_row_[k] * above[k];
        scaled_row_[j] = rest;
        L[j] = j < i ? rest * above[j] : 1.0 / (1.0 + max(rest, T(0.0)));
      }
    }
  }

  /// v = (I + cK)⁻¹ b
  [[gnu::noinline]] void solve(std::size_t slot, const T* b, T* v) const {
    const T* const factor = factors_[slot].data();
    v[0] = b[0];
    for (int i = 1; i < size_; ++i) v[i] = b[i] - dot(factor + triangle(i), v, i);
    for (int i = 0; i < size_; ++i) v[i] *= factor[triangle(i) + i];
    for (int i = size_ - 1; i > 0; --i) {
      const T known = v[i];
      for (int j = 0; j < i; ++j) v[j] -= factor[triangle(i) + j] * known;
    }
  }

  [[gnu::noinline]] void multiply(const T* v, T* out) const {
    for (int i = 0; i < size_; ++i) {
      const T* const K = &lower_[triangle(i)];
      const T entry = v[i];
      out[i] = dot(K, v, i + 1);
      for (int j = 0; j < i; ++j) out[j] += K[j] * entry;
    }
  }

 private:
  int size_;
  Buffer<T> lower_;
  Buffer<T> scaled_row_;
  std::vector<Buffer<T>> factors_;
};

}  // namespace sgdphase
