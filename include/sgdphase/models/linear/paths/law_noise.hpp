#pragma once

#include "sgdphase/kernel/noise.hpp"
#include "sgdphase/models/linear/paths/system.hpp"
#include "sgdphase/simd/extent.hpp"

namespace sgdphase {

/// What the built-in laws share: their C is a formula in y, so nothing is formed.
template <class T, int N>
class LawNoise : public Noise<T> {
 public:
  /// The diagonal of C is of_loss ‖y‖² + of_own y².
  LawNoise(int dim, double of_loss, double of_own)
      : dim_(dim), a_(dim), b_(dim), of_loss_(of_loss), of_own_(of_own) {}

  int normal_count() const override { return dim_; }

  void set(int stage, const T* y, const T& loss) override {
    y_[stage] = y;
    loss_[stage] = loss;
  }

  T trace(const double* weights) const override {
    T sum(0.0);
    for (int k = 0; k < dim_; ++k)
      sum += weights[k] * (of_loss_ * loss_[0] + of_own_ * square(y_[0][k]));
    return sum;
  }

 protected:
  /// Finds a and b with aaᵀ − 2bbᵀ = 2 y_1 y_1ᵀ − s² y_0 y_0ᵀ.
  void extrapolate(const T& s) {
    for (int k = 0; k < dim_; ++k) {
      b_[k] = y_[1][k] - s * y_[0][k];
      a_[k] = b_[k] + y_[1][k];
    }
  }

  Extent<N> dim_;
  std::array<const T*, 2> y_{};
  std::array<T, 2> loss_{};
  BufferOf<T, N> a_;
  BufferOf<T, N> b_;

 private:
  double of_loss_;
  double of_own_;
};

/// Sphere, ball and Gaussian inputs: C = κ ‖y‖² I + (2κ − 1) yyᵀ, with roots that cost O(d).
template <class T, int N = 0>
class EllipticalNoise final : public LawNoise<T, N> {
  using Base = LawNoise<T, N>;
  using Base::dim_, Base::y_, Base::loss_, Base::a_, Base::b_;

 public:
  explicit EllipticalNoise(const WhitenedInputs& inputs)
      : Base(inputs.rank(), inputs.kappa, 2 * inputs.kappa - 1),
        kappa_(inputs.kappa),
        excess_(2 * kappa_ - 1),
        stretch_(std::sqrt(1 + excess_ / kappa_) - 1) {}

  [[gnu::flatten]] T variance(int stage, const T* p) const override {
    return kappa_ * loss_[stage] * dot(p, p, dim_) + excess_ * square(dot(p, y_[stage], dim_));
  }

  T radial_variance(const T* direction) const override { return variance(0, direction); }

  [[gnu::flatten]] void draw(const SingleOf<T>* z, T* out) override {
    for (int k = 0; k < dim_; ++k) out[k] = widen(z[k]);
    const T side = sqrt(kappa_ * loss_[0]);
    const T along = side * (stretch_ / (loss_[0] + tiny)) * dot(y_[0], out, dim_);
    for (int k = 0; k < dim_; ++k) out[k] = side * out[k] + along * y_[0][k];
  }

  /// The covariance is v I + (2κ − 1)(aaᵀ − 2bbᵀ). Its
  /// factor is √v (I + α aaᵀ)(I − β ggᵀ), where g = (I + α aaᵀ)⁻¹ b.
  [[gnu::flatten]] void draw_extrapolated(const T& s, const SingleOf<T>* z, T* out) override {
    this->extrapolate(s);
    T aa(0.0), ab(0.0), bb(0.0), az(0.0), bz(0.0);
    for (int k = 0; k < dim_; ++k) {
      const T a = a_[k], b = b_[k];
      out[k] = widen(z[k]);
      aa += a * a, ab += a * b, bb += b * b, az += a * out[k], bz += b * out[k];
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
    for (int k = 0; k < dim_; ++k) out[k] = root * (out[k] + of_a * a_[k] - of_g * b_[k]);
  }

 private:
  double kappa_;
  double excess_;
  double stretch_;  ///< Of the root of C along y.
};

/// Rademacher inputs: C = ‖y‖² I − 2 diag(y²) + yyᵀ. Cholesky's factor of a diagonal matrix plus
/// one of low rank has a recurrence that costs O(d).
template <class T>
class RademacherNoise final : public LawNoise<T, 0> {
  using Base = LawNoise<T, 0>;
  using Base::dim_, Base::y_, Base::loss_, Base::a_, Base::b_;

 public:
  explicit RademacherNoise(const WhitenedInputs& inputs) : Base(inputs.rank(), 1, -1) {}

  T variance(int stage, const T* p) const override {
    const T* const y = y_[stage];
    T sum = square(dot(p, y, dim_));
    for (int k = 0; k < dim_; ++k) sum += square(p[k]) * (loss_[stage] - 2.0 * square(y[k]));
    return max(sum, T(0.0));
  }

  void draw(const SingleOf<T>* z, T* out) override {
    std::copy_n(y_[0], dim_, a_.begin());
    std::ranges::fill(b_, T(0.0));
    apply_factor(z, out);
  }

  void draw_extrapolated(const T& s, const SingleOf<T>* z, T* out) override {
    this->extrapolate(s);
    apply_factor(z, out);
  }

 private:
  /// With aaᵀ − 2bbᵀ in the place of yyᵀ. What is left to factor is always the diagonal plus
  /// (a b) M (a b)ᵀ for a 2 × 2 matrix M, and column k of the factor is (a b) g. The largest entry
  /// of y may have a pivot near 0 or below, so it goes last, where it has no column to spoil.
  void apply_factor(const SingleOf<T>* z, T* out) const {
    const T bb = dot(b_, b_, dim_);
    const T f = dot(a_, a_, dim_) - 2.0 * bb;
    T last(0.0), last_a = a_[0], last_b = b_[0], last_z = widen(z[0]);
    for (int k = 1; k < dim_; ++k) {
      const auto larger =
          square(a_[k]) - 2.0 * square(b_[k]) >
          square(last_a) - 2.0 * square(last_b) + 1e-3 * f;  // Rounding must not break ties.
      last = select(larger, T(k), last), last_z = select(larger, widen(z[k]), last_z);
      last_a = select(larger, a_[k], last_a), last_b = select(larger, b_[k], last_b);
    }
    T m_aa(1.0), m_ab(0.0), m_bb(-2.0), of_a(0.0), of_b(0.0);
    const auto eliminate = [&](const T& a, const T& b, const T& normal, const T& present) {
      const T t_a = m_aa * a + m_ab * b;
      const T t_b = m_ab * a + m_bb * b;
      const T pivot = max(f - 2.0 * square(a) + 4.0 * square(b) + a * t_a + b * t_b, T(0.0));
      const T root = sqrt(pivot);
      const T scale = present * root / max(pivot, bb + tiny);
      const T g_a = scale * t_a, g_b = scale * t_b;
      const T entry = root * normal + of_a * a + of_b * b;
      of_a += g_a * normal, of_b += g_b * normal;
      m_aa -= g_a * g_a, m_ab -= g_a * g_b, m_bb -= g_b * g_b;
      return entry;
    };
    for (int k = 0; k < dim_; ++k) {
      out[k] = eliminate(a_[k], b_[k], widen(z[k]), select(last == T(k), T(0.0), T(1.0)));
    }
    const T last_entry = eliminate(last_a, last_b, last_z, T(0.0));
    for (int k = 0; k < dim_; ++k) out[k] = select(last == T(k), last_entry, out[k]);
  }
};

}  // namespace sgdphase
