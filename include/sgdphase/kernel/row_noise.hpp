#pragma once

#include <span>

#include "sgdphase/kernel/noise.hpp"
#include "sgdphase/simd/matrix_product.hpp"

namespace sgdphase {

/// The noise of n rows with errors e_i: Σ e_i U_i (z_i − z̄)/√n has the covariance of e U over the
/// rows, so no matrix is formed. The U_i are given, or are √n times the unit vectors.
///
/// Like the normals, the rows' terms are in single precision, relative to the errors' size. That
/// changes the covariance by about 10⁻⁶ of itself.
template <class T>
class RowNoise final : public Noise<T> {
  using Single = SingleOf<T>;

 public:
  /// With the unit vectors, where the residuals are the rows' errors over √n.
  explicit RowNoise(int rows) : RowNoise(rows, rows, nullptr, {}) {}

  /// e_i = U_i · y − misfit_i, where `misfits` may be empty.
  RowNoise(int rows, int dim, const float* U, std::span<const double> misfits)
      : rows_(rows),
        dim_(dim),
        U_(U),
        misfits_(misfits),
        errors_{Buffer<Single>(rows), Buffer<Single>(rows)},
        work_(rows),
        vector_(dim) {
    for (const double misfit : misfits) mean_squared_misfit_ += square(misfit) * share();
  }

  int normal_count() const override { return rows_; }

  void set(int stage, const T* y, const T& loss) override {
    if (stage == 0) y_ = y, loss_ = loss;
    size_[stage] = sqrt(max(loss, loss_) + mean_squared_misfit_ + tiny);
    const T inverse = 1.0 / size_[stage];
    Single* const e = errors_[stage].data();
    project(y, inverse, e);
    for (std::size_t i = 0; i < misfits_.size(); ++i) e[i] -= narrow(misfits_[i] * inverse);
  }

  T variance(int stage, const T* p) const override {
    const T length = sqrt(dot(p, p, dim_) + tiny);
    project(p, 1.0 / length, work_.data());
    for (int i = 0; i < rows_; ++i) work_[i] *= errors_[stage][i];
    const Single centre = narrow(mean([&](int i) { return work_[i]; }));
    return square(size_[stage] * length) * mean([&](int i) { return square(work_[i] - centre); });
  }

  T trace(const double* weights) const override {
    for (int i = row_weights_.size(); i < rows_; ++i) {
      double sum = U_ == nullptr ? rows_ * weights[i] : 0;
      for (int k = 0; U_ != nullptr && k < dim_; ++k) sum += weights[k] * square(row(i)[k]);
      row_weights_.push_back(narrow(sum));
    }
    T sum = square(size_[0]) * mean([&](int i) { return row_weights_[i] * square(errors_[0][i]); });
    for (int k = 0; k < dim_; ++k) sum -= weights[k] * square(y_[k]);
    return sum;
  }

  T radial_variance(const T* direction) const override {
    if (!misfits_.empty()) return variance(0, direction);
    // The errors are the projection already.
    return loss_ * max(mean([&](int i) { return square(square(errors_[0][i])); }) - 1.0, T(0.0));
  }

  void draw(const Single* z, T* out) override { combine(errors_[0].data(), size_[0], z, out); }

  /// Row by row, then scaled so that the sum of the variances is not changed by clipping.
  void draw_extrapolated(const T& s, const Single* z, T* out) override {
    const Single decay = narrow(s * size_[0] / size_[1]);
    const T wanted = mean([&](int i) {
      const Single now = errors_[1][i], before = decay * errors_[0][i];
      const Single variance = 2 * square(now) - square(before);
      const Single root = sqrt(variance > 0 ? variance : Single{});
      work_[i] = 2 * now < before ? -root : root;
      return variance;
    });
    const T kept = mean([&](int i) { return square(work_[i]); });
    combine(work_.data(), size_[1] * sqrt(max(wanted, T(0.0)) / (kept + tiny)), z, out);
  }

 private:
  /// Rows that stay in the nearest cache, and whose sum loses little in single precision.
  static constexpr int block = 128;

  double share() const { return 1.0 / rows_; }
  const float* row(Count i) const { return U_ + i * dim_; }

  template <class Term>
  [[gnu::flatten]] T mean(Term term) const {
    T total(0.0);
    for (int first = 0; first < rows_; first += block) {
      std::array<Single, 4> sums{};
      in_blocks<4>(std::min(block, rows_ - first), 1, [&](int i, auto count) {
        for (int b = 0; b < count(); ++b) sums[b] += term(first + i + b);
      });
      total += widen((sums[0] + sums[1]) + (sums[2] + sums[3]));
    }
    return total * share();
  }

  /// out_i = U_i · factor v
  void project(const T* v, const T& factor, Single* out) const {
    if (U_ == nullptr) {
      for (int i = 0; i < rows_; ++i) out[i] = narrow(std::sqrt(rows_) * factor * v[i]);
      return;
    }
    for (int k = 0; k < dim_; ++k) vector_[k] = narrow(factor * v[k]);
    apply_matrix({U_, dim_}, rows_, dim_, vector_.data(), out);
  }

  void combine(const Single* errors, const T& scale, const Single* z, T* out) {
    const Single centre = narrow(mean([&](int i) { return z[i]; }));
    for (int i = 0; i < rows_; ++i) work_[i] = errors[i] * (z[i] - centre);
    const T factor = scale * std::sqrt(share());
    if (U_ == nullptr) {
      for (int i = 0; i < rows_; ++i) out[i] = scale * widen(work_[i]);
      return;
    }
    std::fill_n(out, dim_, T(0.0));
    for (int first = 0; first < rows_; first += block) {
      apply_matrix({row(first), 1, dim_}, dim_, std::min(block, rows_ - first), &work_[first],
                   vector_.data());
      for (int k = 0; k < dim_; ++k) out[k] += factor * widen(vector_[k]);
    }
  }

  int rows_;
  int dim_;
  const float* U_;
  std::span<const double> misfits_;
  double mean_squared_misfit_ = 0;
  std::array<Buffer<Single>, 2> errors_;  ///< Over `size_`.
  std::array<T, 2> size_{};
  const T* y_ = nullptr;  ///< Of stage 0, with ‖y‖².
  T loss_{};
  mutable Buffer<Single> work_;
  mutable Buffer<Single> vector_;
  mutable std::vector<float> row_weights_;
};

}  // namespace sgdphase
