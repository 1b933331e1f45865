#pragma once

#include "sgdphase/kernel/noise.hpp"
#include "sgdphase/models/linear/paths/system.hpp"

namespace sgdphase {

/// A table's C, formed from its fourth moments as a packed lower triangle, and factored. That costs
/// d⁴/4, whatever the number of rows.
template <class T>
class MomentNoise final : public Noise<T> {
 public:
  explicit MomentNoise(const WhitenedInputs& inputs)
      : inputs_(inputs),
        dim_(inputs.rank()),
        covariance_{Buffer<T>(triangle(dim_)), Buffer<T>(triangle(dim_))},
        work_(triangle(dim_)),
        normals_(dim_) {}

  int normal_count() const override { return dim_; }

  void set(int stage, const T* y, const T& /*loss*/) override {
    T* const C = covariance_[stage].data();
    for (int i = 0; i < dim_; ++i) {
      for (int j = 0; j <= i; ++j) C[triangle(i) + j] = y[i] * y[j];
    }
    from_fourth_moments(C);
  }

  T variance(int stage, const T* p) const override {
    T sum(0.0);
    for (int i = 0; i < dim_; ++i) {
      const T* const C = &covariance_[stage][triangle(i)];
      sum += p[i] * (2.0 * dot(C, p, i + 1) - C[i] * p[i]);
    }
    return max(sum, T(0.0));
  }

  T trace(const double* weights) const override {
    T sum(0.0);
    for (int i = 0; i < dim_; ++i) sum += weights[i] * covariance_[0][triangle(i) + i];
    return sum;
  }

  void draw(const SingleOf<T>* z, T* out) override {
    work_ = covariance_[0];
    factor_and_apply(z, out);
  }

  void draw_extrapolated(const T& s, const SingleOf<T>* z, T* out) override {
    for (int k = 0; k < triangle(dim_); ++k) {
      work_[k] = 2.0 * covariance_[1][k] - square(s) * covariance_[0][k];
    }
    factor_and_apply(z, out);
  }

 private:
  /// C holds yyᵀ on entry.
  void from_fourth_moments(T* C) {
    const int size = triangle(dim_);
    for (int k = 0; k < size; ++k) work_[k] = 2.0 * C[k];
    for (int i = 0; i < dim_; ++i) work_[triangle(i) + i] = C[triangle(i) + i];
    in_blocks<lanes_in<Register>>(size, 1, [&](int first, auto height) {
      std::array<T, height()> sums{};
      const double* const moments = &inputs_.fourth_moments[Count{first} * size];
      for (int k = 0; k < size; ++k) {
        for (int b = 0; b < height(); ++b) sums[b] += moments[b * size + k] * work_[k];
      }
      for (int b = 0; b < height(); ++b) C[first + b] = sums[b] - C[first + b];
    });
  }

  /// out = L z for Cholesky's L of work_. No entry of a row may exceed the root of its diagonal, as
  /// in any factor of a semidefinite matrix, so that singular and indefinite ones do no harm.
  void factor_and_apply(const SingleOf<T>* z, T* out) {
    for (int i = 0; i < dim_; ++i) out[i] = sqrt(max(work_[triangle(i) + i], T(0.0)));
    for (int j = 0; j < dim_; ++j) {
      T* const Lj = &work_[triangle(j)];
      const T pivot = Lj[j];
      Lj[j] = sqrt(max(pivot, T(0.0)));
      const T inverse = select(pivot > 1e-12 * square(out[j]) + tiny, 1.0 / Lj[j], T(0.0));
      for (int i = j + 1; i < dim_; ++i) {
        T* const Li = &work_[triangle(i)];
        const T rest = j == 0 ? Li[0] : Li[j] - dot(Li, Lj, j);
        Li[j] = min(max(rest * inverse, -out[i]), out[i]);
        Li[i] -= square(Li[j]);
      }
      normals_[j] = widen(z[j]);
      out[j] = dot(Lj, normals_, j + 1);
    }
  }

  const WhitenedInputs& inputs_;
  int dim_;
  std::array<Buffer<T>, 2> covariance_;
  Buffer<T> work_;
  Buffer<T> normals_;
};

}  // namespace sgdphase
