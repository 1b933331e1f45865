#pragma once

#include <numbers>

#include "sgdphase/kernel/lanes.hpp"
#include "sgdphase/simd/counter_rng.hpp"

namespace sgdphase {

/// What a stepper sees at a point of a path.
template <class T>
struct Sighting {
  T loss;
  T distance;
  T variance_rate;  ///< Of the distance; 0 for SGD, which has nothing between its steps.
};

/// The paths in the lanes of T: their weights, their noise, and what is kept of their history.
template <class T>
class LaneState {
 public:
  LaneState(const Stepping& stepping, std::size_t weight_count, int normal_count)
      : stepping(stepping),
        weights(weight_count),
        stages_(stepping.dynamics == Dynamics::sde && stepping.scheme == Scheme::trapezoid ? 2 : 1),
        field_(stepping.key),
        splitting_field_(~stepping.key),
        normal_count_(normal_count),
        normals_{Buffer<T>(CounterRng::room_for<T>(normal_count)),
                 Buffer<T>(CounterRng::room_for<T>(normal_count))},
        splitting_(normals_[0]) {}

  const Stepping stepping;
  PathState<T> state;
  Buffer<T> weights;

  /// The normals of stage 0 or 1 after the latest look.
  const T* normals(int stage) {
    T* const z = normals_[stage].data();
    if (!stepping.halved_noise) {
      field_.normals(state.id, position(stage), normal_count_, z);
      return z;
    }
    const auto [whole, sign] = halve(position(stage));
    field_.normals(state.id, whole, normal_count_, z);
    splitting_field_.normals(state.id, whole, normal_count_, splitting_.data());
    for (int k = 0; k < normal_count_; ++k) {
      z[k] = (z[k] + sign * splitting_[k]) * (1 / std::numbers::sqrt2);
    }
    return z;
  }

  /// An index below `count` for the coming step of SGD.
  T sample_index(Count count) const {
    using std::floor;
    return floor(field_.uniform(state.id, state.looks) * static_cast<double>(count));
  }

  /// Takes note of the point before stage 0 or 1. Noting the same point again changes nothing.
  ///
  /// Between two points the distance is taken as a Brownian bridge, whose maximum is
  /// (a + b + √((a − b)² + 2 variance E)) / 2 for an exponential E. Without it, exits would err by
  /// the root of the step.
  void watch(const Sighting<T>& seen, int stage) {
    const T variance = 0.5 * (state.variance_rate + seen.variance_rate) * state.unwatched;
    state.farthest = max(seen.distance, state.farthest);
    // The bridge passes the record with probability exp(−2 gaps / variance).
    const T gaps = (state.farthest - state.distance) * (state.farthest - seen.distance);
    const auto may_pass = gaps < 8.0 * variance && variance > square(1e-4 * state.farthest);
    if (any(may_pass)) {
      const T exponential = bridge_exponential(position(stage) - 1.0);
      const T reach = sqrt(square(seen.distance - state.distance) + 2.0 * variance * exponential);
      const T peak = 0.5 * (state.distance + seen.distance + reach);
      state.farthest = select(may_pass, max(peak, state.farthest), state.farthest);
    }
    state.loss = seen.loss;
    state.distance = seen.distance;
    state.variance_rate = seen.variance_rate;
    state.unwatched = T(0.0);
  }

  /// Accounts for one stage that lasted `interval`, which is `relaxations` local relaxation times.
  void spend(const T& interval, const T& relaxations) {
    // A floor and a ceiling in terms of steps keep the budget finite, and worth having, where the
    // steps are far shorter or longer than the relaxation time.
    const double ceiling = 0.5 * stepping.refinement;
    const auto progress = state.loss < 0.5 * state.record_loss;
    state.record_loss = select(progress, state.loss, state.record_loss);
    state.record_clock = select(progress, state.clock, state.record_clock);
    state.clock += min(max(relaxations, T(1e-4 * ceiling)), T(ceiling));
    state.time += interval;
    state.interval = interval;
    state.unwatched = interval;
  }

 private:
  T position(int stage) const { return stages_ * state.looks + static_cast<double>(stage); }

  /// The position of the stage that this one is half of, and +1 or −1 for which half.
  static std::pair<T, T> halve(const T& position) {
    using std::floor;
    const T whole = floor(0.5 * position);
    return {whole, 1.0 - 2.0 * (position - 2.0 * whole)};
  }

  T bridge_exponential(const T& position) const {
    if (!stepping.halved_noise) return field_.exponential(state.id, position);
    const auto [whole, sign] = halve(position);
    return select(sign > 0.0, field_.exponential(state.id, whole),
                  splitting_field_.exponential(state.id, whole));
  }

  double stages_;
  CounterRng field_;
  CounterRng splitting_field_;
  int normal_count_;
  std::array<Buffer<T>, 2> normals_;
  Buffer<T> splitting_;
};

}  // namespace sgdphase
