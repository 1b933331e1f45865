#pragma once

#include "sgdphase/kernel/lanes.hpp"
#include "sgdphase/kernel/sample_point.hpp"
#include "sgdphase/kernel/shifted_cholesky.hpp"
#include "sgdphase/numeric/hash.hpp"

// Two forms of K = JJᵀ for n rows and D weights. For squared errors, JᵀJ is the Gauss–Newton
// matrix.

namespace sgdphase {

/// K itself if n ≤ D, and otherwise JᵀJ, with Woodbury's identity.
template <SampleLoss Loss>
class FactoredGram {
  using T = Pack;

 public:
  static constexpr bool implicit = true;

  /// Beyond this size a factorisation costs as much as a hundred explicit steps.
  static bool affordable(const Loss& model) {
    return std::min<Count>(model.samples(), model.start().size()) <= 400 &&
           SamplePoint<Loss>::fits_in_memory(model);
  }

  FactoredGram(int rows, int weights)
      : rows_(rows),
        weights_(weights),
        tall_(rows > weights),
        matrix_(std::min(rows, weights)),
        zero_(tall_ ? weights : 0),
        pulled_(zero_),
        pushed_(tall_ ? rows : 0),
        block_(tall_ ? block_rows * weights : 0) {}

  /// Returns λ_max(K) or somewhat more.
  [[gnu::noinline]] T freeze(SamplePoint<Loss>& point, const T& /*trace*/,
                             PathState<T>& /*state*/) {
    point_ = &point;
    T* const lower = matrix_.lower();
    tall_ ? write_gauss_newton(lower) : point.pass.write_gram(lower);
    for (int k = 0; k < triangle(std::min(rows_, weights_)); ++k) lower[k] *= 1.0 / rows_;
    return matrix_.frobenius_norm();
  }

  void factor(std::size_t slot, const T& c) {
    matrix_.factor(slot, c);
    shifts_.resize(std::max(shifts_.size(), slot + 1));
    shifts_[slot] = c;
  }

  /// If tall, as v − cJ (I + cJᵀJ)⁻¹ Jᵀv.
  void solve(std::size_t slot, const T* v, T* out) {
    if (!tall_) return matrix_.solve(slot, v, out);
    point_->descend(v, -1, zero_.data(), pulled_.data());
    matrix_.solve(slot, pulled_.data(), pulled_.data());
    point_->apply_jacobian(pulled_.data(), pushed_.data());
    for (int i = 0; i < rows_; ++i) out[i] = v[i] - shifts_[slot] * pushed_[i];
  }

  void multiply(const T* v, T* out) {
    if (!tall_) return matrix_.multiply(v, out);
    point_->descend(v, -1, zero_.data(), pulled_.data());
    point_->apply_jacobian(pulled_.data(), out);
  }

 private:
  static constexpr int block_rows = 32;

  [[gnu::noinline]] void write_gauss_newton(T* lower) {
    square_.assign(Count{weights_} * weights_, T(0.0));
    for (int first = 0; first < rows_; first += block_rows) {
      const int count = std::min(block_rows, rows_ - first);
      for (int i = 0; i < count; ++i) point_->pass.write_gradient(first + i, &block_[i * weights_]);
      for (int j = 0; j < weights_; j += 4) {  // Four rows at a time, up to the diagonal.
        const int end = std::min(j + 4, weights_);
        T* const sums = &square_[j * weights_];
        sgdphase::multiply({end - j, count, end}, {&block_[j], 1, weights_},
                           {block_.data(), weights_}, {sums, weights_}, sums);
      }
    }
    for (int j = 0; j < weights_; ++j)
      std::copy_n(&square_[j * weights_], j + 1, lower + triangle(j));
  }

  int rows_;
  int weights_;
  bool tall_;
  ShiftedCholesky<T> matrix_;
  Buffer<T> shifts_;
  Buffer<T> zero_;
  Buffer<T> pulled_;
  Buffer<T> pushed_;
  Buffer<T> block_;
  Buffer<T> square_;
  SamplePoint<Loss>* point_ = nullptr;
};

/// The multiple of I that has K's Rayleigh quotient at y. With it the trapezoid is explicit.
template <SampleLoss Loss>
class ScalarGram {
  using T = Pack;

 public:
  static constexpr bool implicit = false;

  ScalarGram(int rows, int weights)
      : rows_(rows), zero_(weights), gradient_(weights), iterate_(rows) {}

  T freeze(SamplePoint<Loss>& point, const T& trace, PathState<T>& state) {
    point.descend(point.y.data(), -1, zero_.data(), gradient_.data());
    quotient_ = dot(gradient_, gradient_, gradient_.size()) / (point.loss + tiny);
    const auto due = state.steps == period * floor(state.steps * (1 / period));
    if (any(due)) state.top_share = select(due, top_share(point, trace), state.top_share);
    return min(trace, margin * max(state.top_share * trace, quotient_));
  }

  void factor(std::size_t /*slot*/, const T& c) { resolvent_ = 1.0 / (1.0 + c * quotient_); }
  void solve(std::size_t /*slot*/, const T* v, T* out) const { scale(resolvent_, v, out); }
  void multiply(const T* v, T* out) const { scale(quotient_, v, out); }

 private:
  // λ_max's share of the trace changes slowly, and the trace itself is known at every step.
  static constexpr double period = 16;
  static constexpr double margin = 1.5;

  /// By the power method. A mode that it has missed is not much faster than the one that it has.
  [[gnu::noinline]] T top_share(SamplePoint<Loss>& point, const T& trace) {
    for (int i = 0; i < rows_; ++i)
      iterate_[i] = T((hash_with(0, Count{i}) >> 11U) * 0x1p-52 - 0.75);
    T length = sqrt(squared_norm(iterate_.data(), rows_));
    for (int round = 0; round < 5; ++round) {
      scale(1.0 / (length * trace + tiny), iterate_.data(), iterate_.data());
      point.descend(iterate_.data(), -1, zero_.data(), gradient_.data());
      point.apply_jacobian(gradient_.data(), iterate_.data());
      length = sqrt(squared_norm(iterate_.data(), rows_));
    }
    return length;
  }

  void scale(const T& factor, const T* v, T* out) const {
    for (int i = 0; i < rows_; ++i) out[i] = factor * v[i];
  }

  int rows_;
  Buffer<T> zero_;
  Buffer<T> gradient_;
  Buffer<T> iterate_;
  T quotient_{};
  T resolvent_{};
};

}  // namespace sgdphase
