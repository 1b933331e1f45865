#pragma once

#include <memory>

#include "sgdphase/models/linear/paths/system.hpp"
#include "sgdphase/numeric/lanewise.hpp"

namespace sgdphase {

/// The whitened noise covariance C(y) = E[(y·U)² UUᵀ] − yyᵀ at the two points of a step.
template <class T>
class Noise {
 public:
  virtual ~Noise() = default;
  /// Fixes the error at stage 0 or 1; `y` must stay as it is until the step ends.
  virtual void set(int stage, const T* y, const T& loss) = 0;
  /// pᵀ C p at that stage.
  virtual T variance(int stage, const T* p) const = 0;
  /// From standard normals z, a normal vector with covariance C_0.
  virtual void draw(const T* z, T* out) = 0;
  /// The same with covariance 2 C_1 − s² C_0, whose negative part, if any, is dropped.
  virtual void draw_extrapolated(const T& s, const T* z, T* out) = 0;
};

/// Sphere, ball and Gaussian inputs: C = κ ‖y‖² I + (2κ − 1) yyᵀ, with roots that cost O(d).
template <class T>
class EllipticalNoise final : public Noise<T> {
 public:
  explicit EllipticalNoise(const WhitenedInputs& inputs)
      : dim_(inputs.rank()), kappa_(inputs.kappa), excess_(2 * kappa_ - 1), a_(dim_), b_(dim_) {}

  void set(int stage, const T* y, const T& loss) override {
    y_[stage] = y;
    loss_[stage] = loss;
  }

  T variance(int stage, const T* p) const override {
    return kappa_ * loss_[stage] * dot(p, p, dim_) + excess_ * square(dot(p, y_[stage], dim_));
  }

  void draw(const T* z, T* out) override {
    const T side = sqrt(kappa_ * loss_[0]);
    const double stretch = std::sqrt(kappa_ * (kappa_ + excess_)) - kappa_;
    const T along = stretch * dot(y_[0], z, dim_) / (side + tiny);
    for (int k = 0; k < dim_; ++k) out[k] = side * z[k] + along * y_[0][k];
  }

  /// With a = 2y_1 − s y_0 and b = y_1 − s y_0, the covariance is v I + (2κ − 1)(aaᵀ − 2bbᵀ). Its
  /// factor is √v (I + α aaᵀ)(I − β ggᵀ), where g = (I + α aaᵀ)⁻¹ b.
  void draw_extrapolated(const T& s, const T* z, T* out) override {
    T aa(0.0), ab(0.0), bb(0.0), az(0.0), bz(0.0);
    for (int k = 0; k < dim_; ++k) {
      const T b = b_[k] = y_[1][k] - s * y_[0][k];
      const T a = a_[k] = b + y_[1][k];
      aa += a * a, ab += a * b, bb += b * b, az += a * z[k], bz += b * z[k];
    }
    const T v = kappa_ * max(aa - 2.0 * bb, 1e-6 * (aa + bb) + tiny);
    const T weight = excess_ / v;
    const T along_a = sqrt(1.0 + weight * aa);
    const T inverse = 1.0 / (along_a * (1.0 + along_a));
    const T alpha = weight * along_a * inverse;
    const T shift = weight * inverse * ab;  // g = b − shift · a
    const T gg = bb - shift * (2.0 * ab - shift * aa);
    const T removed = 2.0 * weight * gg;
    const T beta = 2.0 * weight / max(1.0 + sqrt(max(1.0 - removed, T(0.0))), removed);
    const T of_g = beta * (bz - shift * az);
    const T of_a = alpha * (az - of_g * (ab - shift * aa)) + of_g * shift;
    const T root = sqrt(v);
    for (int k = 0; k < dim_; ++k) out[k] = root * (z[k] + of_a * a_[k] - of_g * b_[k]);
  }

 private:
  int dim_;
  double kappa_;
  double excess_;
  std::array<const T*, 2> y_{};
  std::array<T, 2> loss_{};
  Buffer<T> a_;
  Buffer<T> b_;
};

/// Rademacher inputs and tables: C is formed, as a packed lower triangle, and factored. A table's C
/// comes from its fourth moments, whose cost does not grow with the rows.
template <class T>
class DenseNoise final : public Noise<T> {
 public:
  explicit DenseNoise(const WhitenedInputs& inputs)
      : inputs_(inputs),
        dim_(inputs.rank()),
        covariance_{Buffer<T>(row(dim_)), Buffer<T>(row(dim_))},
        work_(row(dim_)) {}

  void set(int stage, const T* y, const T& loss) override {
    T* const C = covariance_[stage].data();
    for (int i = 0; i < dim_; ++i) {
      for (int j = 0; j <= i; ++j) C[row(i) + j] = y[i] * y[j];
    }
    if (inputs_.law != Law::file) {
      for (int i = 0; i < dim_; ++i) C[row(i) + i] = loss - C[row(i) + i];
    } else if (inputs_.fourth_moments.empty()) {
      from_rows(y, C);
    } else {
      from_fourth_moments(C);
    }
  }

  T variance(int stage, const T* p) const override {
    T sum(0.0);
    for (int i = 0; i < dim_; ++i) {
      const T* const C = &covariance_[stage][row(i)];
      sum += p[i] * (2.0 * dot(C, p, i + 1) - C[i] * p[i]);
    }
    return max(sum, T(0.0));
  }

  void draw(const T* z, T* out) override {
    work_ = covariance_[0];
    factor_and_apply(z, out);
  }

  void draw_extrapolated(const T& s, const T* z, T* out) override {
    for (int k = 0; k < row(dim_); ++k) {
      work_[k] = 2.0 * covariance_[1][k] - square(s) * covariance_[0][k];
    }
    factor_and_apply(z, out);
  }

 private:
  static constexpr int row(int i) { return i * (i + 1) / 2; }

  /// C holds yyᵀ on entry to these two.
  void from_rows(const T* y, T* C) const {
    for (int k = 0; k < row(dim_); ++k) C[k] = -C[k];
    const double share = static_cast<double>(dim_) / inputs_.rows.size();
    for (std::size_t first = 0; first < inputs_.rows.size(); first += dim_) {
      const double* const U = &inputs_.rows[first];
      const T weight = share * square(dot(y, U, dim_));
      for (int i = 0; i < dim_; ++i) {
        const T scaled = weight * U[i];
        for (int j = 0; j <= i; ++j) C[row(i) + j] += scaled * U[j];
      }
    }
  }

  void from_fourth_moments(T* C) {
    const int size = row(dim_);
    for (int k = 0; k < size; ++k) work_[k] = 2.0 * C[k];
    for (int i = 0; i < dim_; ++i) work_[row(i) + i] = C[row(i) + i];
    in_blocks<4>(size, 1, [&](int first, auto height) {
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
  void factor_and_apply(const T* z, T* out) {
    for (int i = 0; i < dim_; ++i) out[i] = sqrt(max(work_[row(i) + i], T(0.0)));
    for (int j = 0; j < dim_; ++j) {
      T* const Lj = &work_[row(j)];
      const T pivot = Lj[j];
      Lj[j] = sqrt(max(pivot, T(0.0)));
      const T inverse = select(pivot > 1e-12 * square(out[j]) + tiny, 1.0 / Lj[j], T(0.0));
      for (int i = j + 1; i < dim_; ++i) {
        T* const Li = &work_[row(i)];
        const T rest = j == 0 ? Li[0] : Li[j] - dot(Li, Lj, j);
        Li[j] = min(max(rest * inverse, -out[i]), out[i]);
        Li[i] -= square(Li[j]);
      }
      out[j] = dot(Lj, z, j + 1);
    }
  }

  const WhitenedInputs& inputs_;
  int dim_;
  std::array<Buffer<T>, 2> covariance_;
  Buffer<T> work_;
};

template <class T>
std::unique_ptr<Noise<T>> make_noise(const WhitenedInputs& inputs) {
  // The sphere in one dimension is Rademacher's law.
  if (inputs.law == Law::file || inputs.law == Law::rademacher ||
      (inputs.law == Law::sphere && inputs.full_dim == 1)) {
    return std::make_unique<DenseNoise<T>>(inputs);
  }
  return std::make_unique<EllipticalNoise<T>>(inputs);
}

}  // namespace sgdphase
