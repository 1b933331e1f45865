#pragma once

#include "sgdphase/kernel/table_loss.hpp"

namespace sgdphase {

/// The BatchGradient of any mean of n losses.
template <SampleLoss Loss, class T>
class SampleGradient {
 public:
  using Scalar = T;

  SampleGradient(const SampleProblem<Loss>& problem, const Stepping& stepping)
      : rows_(problem.loss.samples()),
        full_(stepping.batch == infinity),
        batch_(full_ ? rows_ : static_cast<Count>(stepping.batch)),
        label_noise_(full_ ? 0 : problem.label_noise),
        pass_(problem.loss, std::min(batch_, chunk)),
        table_loss_(problem.loss, batch_),
        start_(layout().stored_start()),
        coefficients_(std::min(batch_, chunk)),
        step_(batch_ > chunk ? layout().size : 0) {}

  const Layout& layout() const { return pass_.layout(); }
  Count cost() const { return 4 * layout().size * batch_; }

  /// Also draws the coming batch, whose loss says when to compute the table's.
  Observation<T> evaluate(LaneState<T>& lanes) {
    const T* const w = lanes.weights.data();
    const double weight = -2 * lanes.stepping.eta / batch_;
    T losses(0.0);
    std::ranges::fill(step_, T(0.0));
    for (Count first = 0; first < batch_; first += chunk) {
      const int count = std::min(chunk, batch_ - first);
      select_rows(lanes, first, count);
      pass_.forward(w);
      const T* const z = label_noise_ > 0 ? lanes.normals(0, count, first) : nullptr;
      for (int i = 0; i < count; ++i) {
        const T& r = pass_.residual(i);
        losses += square(r);
        coefficients_[i] = weight * (z ? r + label_noise_ * z[i] : r);
      }
      pass_.backward(w);
      if (batch_ > chunk) pass_.add_gradients(coefficients_.data(), step_.data(), step_.data());
    }
    batch_loss_ = losses * (1.0 / batch_);
    return {full_ ? batch_loss_ : table_loss_.latest(lanes, layout(), batch_loss_),
            sqrt(squared_distance(w, start_)), T(0.0)};
  }

  double loss(const LaneState<T>& lanes, int lane) {
    return full_ ? lane_of(batch_loss_, lane) : table_loss_.at(lanes.weights, layout(), lane);
  }

  T descend(LaneState<T>& lanes, const T* from, T* to) {
    // A running mean, over every 16th step, of 2‖∇r‖², which is the trace of the Gauss–Newton
    // matrix.
    PathState<T>& state = lanes.state;
    if (const auto due = state.steps == 16.0 * floor(state.steps * (1.0 / 16)); any(due)) {
      const T drawn = 2.0 * pass_.squared_gradient(0);
      const T mean = select(state.steps == 0.0, drawn,
                            state.sharpness + (drawn - state.sharpness) * (1.0 / 8));
      state.sharpness = select(due, mean, state.sharpness);
    }
    if (batch_ > chunk) {
      for (std::size_t k = 0; k < step_.size(); ++k) to[k] = from[k] + step_[k];
    } else {
      pass_.add_gradients(coefficients_.data(), from, to);
    }
    const double noise = lanes.stepping.eta / lanes.stepping.batch;
    return 0.5 * state.sharpness * (1.0 + noise * state.sharpness);
  }

 private:
  static constexpr Count chunk = 64;

  void select_rows(LaneState<T>& lanes, Count first, int count) {
    if (!full_) return pass_.select_rows(lanes.draw_rows(rows_, count, first), count);
    if constexpr (std::is_same_v<T, double>) {
      if (batch_ > chunk || selection_.empty()) select_range(pass_, first, count, selection_);
    }
  }

  Count rows_;
  bool full_;  ///< Only for T = double, since there is one path.
  Count batch_;
  double label_noise_;
  SamplePass<Loss, T, T> pass_;
  TableLoss<Loss> table_loss_;
  Buffer<double> start_;
  Buffer<T> coefficients_;
  Buffer<T> step_;  ///< −ηg, for a batch of several chunks.
  std::vector<double> selection_;
  T batch_loss_{};
};

}  // namespace sgdphase
