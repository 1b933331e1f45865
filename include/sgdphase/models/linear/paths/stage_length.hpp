#pragma once

#include "sgdphase/models/linear/paths/point.hpp"

namespace sgdphase {

/// The step control of the linear network's trapezoid.
template <class T>
class StageLength {
 public:
  explicit StageLength(const WhitenedInputs& inputs)
      : most_noise_(inputs.noise_strength + tiny), along_(inputs.rank()) {
    const double largest = std::ranges::max(inputs.eigenvalues);
    for (const double eigenvalue : inputs.eigenvalues) {
      relative_.push_back(eigenvalue / largest);
      squared_relative_.push_back(square(relative_.back()));
    }
  }

  /// A stage resolves the fastest mode at first. While that mode is stable in mean square it dies
  /// out, and the stages lengthen in proportion to time until they resolve only the error that is
  /// left. docs/performance.md gives the accuracy that these constants were chosen for.
  T operator()(const LaneState<T>& batch, const LinearRates<T>& rates, const Noise<T>& covariance,
               const T* y) {
    constexpr double decay_per_stage = 0.35;
    constexpr double bending_per_stage = 0.1;
    constexpr double variance_per_stage = 0.13;
    constexpr double growth_per_step = 0.15;
    constexpr double load_without_growth = 0.8;
    const Stepping& stepping = batch.stepping;
    const T noise =
        severity(covariance, y, batch.state.loss) * rates.noise * caution_near_record(batch.state);
    const T pace = rates.decay * (1 / decay_per_stage) + rates.bending * (1 / bending_per_stage) +
                   noise * (1 / variance_per_stage);
    const T for_fastest = stepping.refinement / (pace + least_rate);
    const T decay =
        min(0.25 * room_above_target(stepping, batch.state.loss), T(stepping.most_decay));
    const T for_error =
        min(for_fastest, decay / (rates.decay + least_rate)) / (rates.slowness + tiny);
    const T stability = 1.0 - min(rates.load * (1 / load_without_growth), T(2.0));
    const T grown =
        batch.state.interval * (1.0 + growth_per_step * min(stepping.refinement, 1.0) * stability);
    return min(max(grown, for_fastest), for_error);
  }

 private:
  /// The noise at this error, as a multiple of the most that any error has: tables with outliers
  /// are mostly far below that. Noise along y can make the extrapolated covariance negative, so it
  /// counts for more.
  T severity(const Noise<T>& covariance, const T* y, const T& loss) {
    const T inverse = 1.0 / loss;
    for (std::size_t k = 0; k < along_.size(); ++k) along_[k] = relative_[k] * inverse * y[k];
    const T total = max(inverse * covariance.trace(squared_relative_.data()), T(0.2 * most_noise_));
    return (total + 4.0 * covariance.variance(0, along_.data())) * (1 / most_noise_);
  }

  double most_noise_;
  std::vector<double> relative_;  ///< λ/λ_max
  std::vector<double> squared_relative_;
  Buffer<T> along_;
};

}  // namespace sgdphase
