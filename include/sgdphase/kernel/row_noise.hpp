#pragma once

#include <span>

#include "sgdphase/kernel/noise.hpp"
#include "sgdphase/simd/matrix_product.hpp"

namespace sgdphase {

/// The noise of n rows with errors e_i: Σ e_i U_i (z_i − z̄)/√n has the covariance of e U over the
/// rows, so no matrix is formed. The U_i are given, or are √n times the unit vectors.
template <class T>
class RowNoise final : public Noise<T> {
 public:
  /// With the unit vectors, where the residuals are the rows' errors over √n.
  explicit RowNoise(int rows) : RowNoise(rows, rows, nullptr, {}) {}

  /// e_i = U_i · y − misfit_i, where `misfits` may be empty.
  RowNoise(int rows, int dim, const double* U, std::span<const double> misfits)
      : rows_(rows),
        dim_(dim),
        U_(U),
        misfits_(misfits),
        errors_{Buffer<T>(rows), Buffer<T>(rows)},
        work_(rows) {}

  int normal_count() const override { return rows_; }

  void set(int stage, const T* y, const T& loss) override {
    T* const e = errors_[stage].data();
    project(y, e);
    for (std::size_t i = 0; i < misfits_.size(); ++i) e[i] -= misfits_[i];
    if (stage == 0) y_ = y, loss_ = loss;
  }

  T variance(int stage, const T* p) const override {
    project(p, work_.data());
    T sum(0.0), squares(0.0);
    for (int i = 0; i < rows_; ++i) {
      const T term = errors_[stage][i] * work_[i];
      sum += term, squares += square(term);
    }
    return max(squares * share() - square(sum * share()), T(0.0));
  }

  T trace(const double* weights) const override {
    for (int i = row_weights_.size(); i < rows_; ++i) {
      double& sum = row_weights_.emplace_back(U_ == nullptr ? rows_ * weights[i] : 0);
      for (int k = 0; U_ != nullptr && k < dim_; ++k) sum += weights[k] * square(row(i)[k]);
    }
    T sum(0.0);
    for (int i = 0; i < rows_; ++i) sum += row_weights_[i] * square(errors_[0][i]);
    sum *= share();
    for (int k = 0; k < dim_; ++k) sum -= weights[k] * square(y_[k]);
    return sum;
  }

  T radial_variance(const T* direction) const override {
    if (!misfits_.empty()) return variance(0, direction);
    const T inverse = 1.0 / (loss_ + tiny);  // The errors are the projection already.
    T fourths(0.0);
    for (const T& e : errors_[0]) fourths += square(e) * inverse * square(e);
    return max(fourths * share() - loss_, T(0.0));
  }

  void draw(const T* z, T* out) override { combine(errors_[0].data(), T(1.0), z, out); }

  /// Row by row, then scaled so that the sum of the variances is not changed by clipping.
  void draw_extrapolated(const T& s, const T* z, T* out) override {
    T wanted(0.0), kept(0.0);
    for (int i = 0; i < rows_; ++i) {
      const T now = errors_[1][i], before = s * errors_[0][i];
      const T variance = 2.0 * square(now) - square(before);
      const T root = sqrt(max(variance, T(0.0)));
      wanted += variance, kept += square(root);
      work_[i] = select(2.0 * now < before, -root, root);
    }
    combine(work_.data(), sqrt(max(wanted, T(0.0)) / (kept + tiny)), z, out);
  }

 private:
  double share() const { return 1.0 / rows_; }
  const double* row(Count i) const { return U_ + i * dim_; }

  /// out_i = U_i · v
  void project(const T* v, T* out) const {
    if (U_ == nullptr) {
      for (int i = 0; i < rows_; ++i) out[i] = std::sqrt(rows_) * v[i];
    } else if constexpr (std::is_same_v<T, Pack>) {
      multiply<T>({rows_, dim_, 1}, {U_, dim_}, {v, 1}, {out, 1});
    } else {
      for (int i = 0; i < rows_; ++i) out[i] = dot(row(i), v, dim_);
    }
  }

  void combine(const T* errors, const T& scale, const T* z, T* out) {
    T mean(0.0);
    for (int i = 0; i < rows_; ++i) mean += z[i];
    mean *= share();
    const T factor = U_ == nullptr ? scale : scale * std::sqrt(share());
    T* const terms = U_ == nullptr ? out : work_.data();
    for (int i = 0; i < rows_; ++i) terms[i] = factor * errors[i] * (z[i] - mean);
    if (U_ == nullptr) return;
    std::fill_n(out, dim_, T(0.0));
    constexpr int block = 64;  // Rows that stay in the nearest cache.
    for (int first = 0; first < rows_; first += block) {
      const int count = std::min(block, rows_ - first);
      if constexpr (std::is_same_v<T, Pack>) {
        multiply<T>({dim_, count, 1}, {row(first), 1, dim_}, {terms + first, 1}, {out, 1}, out);
      } else {
        for (int i = first; i < first + count; ++i) {
          for (int k = 0; k < dim_; ++k) out[k] += terms[i] * row(i)[k];
        }
      }
    }
  }

  int rows_;
  int dim_;
  const double* U_;
  std::span<const double> misfits_;
  std::array<Buffer<T>, 2> errors_;
  const T* y_ = nullptr;  ///< Of stage 0, with ‖y‖².
  T loss_{};
  mutable Buffer<T> work_;
  mutable std::vector<double> row_weights_;
};

}  // namespace sgdphase
