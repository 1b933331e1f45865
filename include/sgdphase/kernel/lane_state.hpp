#pragma once

#include <numbers>

#include "sgdphase/kernel/lanes.hpp"
#include "sgdphase/simd/counter_rng.hpp"

namespace sgdphase {

/// What a stepper sees at a point of a path.
template <class T>
struct Observation {
  T loss;
  T distance;
  T variance_rate;  ///< Of the distance; 0 for SGD, which has nothing between its steps.
};

/// The paths in the lanes of T: their weights, their noise, and what is kept of their history.
template <class T>
class LaneState {
 public:
  LaneState(const Stepping& stepping, Count weight_count)
      : stepping(stepping),
        weights(weight_count),
        velocity(stepping.momentum != 0 ? weight_count : 0),
        stages_(stepping.dynamics == Dynamics::sde && stepping.scheme == Scheme::trapezoid ? 2 : 1),
        rng_(stepping.key),
        halving_rng_(~stepping.key) {}

  const Stepping stepping;
  PathState<T> state;
  Buffer<T> weights;
  Buffer<T> velocity;  ///< w − previous w, with momentum.

  /// Normals `first` to `first + count − 1` of stage 0 or 1 of the coming step. They last until
  /// the next call, and `first` is a multiple of 4.
  const T* normals(int stage, int count, Count first = 0) {
    T* const z = room_in(normals_, count);
    if (!stepping.halved_noise) {
      rng_.normals(state.id, position(stage), count, z, first);
      return z;
    }
    const auto [whole, sign] = halve(position(stage));
    T* const difference = room_in(differences_, count);
    rng_.normals(state.id, whole, count, z, first);
    halving_rng_.normals(state.id, whole, count, difference, first);
    for (int k = 0; k < count; ++k)
      z[k] = (z[k] + sign * difference[k]) * (1 / std::numbers::sqrt2);
    return z;
  }

  /// Draws `first` to `first + count − 1` of the coming step of SGD, each a row below `rows`.
  const T* draw_rows(Count rows, int count, Count first) {
    T* const drawn = room_in(rows_, count);
    rng_.uniforms(state.id, state.steps, count, drawn, first);
    for (int k = 0; k < count; ++k) drawn[k] = floor(drawn[k] * static_cast<double>(rows));
    return drawn;
  }

  /// Takes note of the point before stage 0 or 1. Noting the same point again changes nothing.
  ///
  /// Between two points the distance is taken as a Brownian bridge, whose maximum is
  /// (a + b + √((a − b)² + 2 variance E)) / 2 for an exponential E. Without it, exits would err by
  /// the root of the step.
  void update_running_max(const Observation<T>& seen, int stage) {
    const T variance = 0.5 * (state.variance_rate + seen.variance_rate) * state.bridge_time;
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
    state.distance = seen.distance;
    state.variance_rate = seen.variance_rate;
    state.bridge_time = T(0.0);
  }

  /// The same for the loss at the end of a step.
  void update_loss_records(const T& loss) {
    PathState<T>& s = state;
    s.loss = loss;
    s.least_loss = min(loss, s.least_loss);
    if (const auto near = loss <= stepping.near_loss;
        any(near || s.approach.of_loss.trough < infinity)) {
      Approach<T>& approach = s.approach;
      approach.martingale = select(near, approach.martingale, T(0.0));
      approach.variation = select(near, approach.variation, T(0.0));
      update(approach.of_loss, near, loss);
      update(approach.of_trend, near,
             any(approach.variation > 0.0) ? loss * exp(-approach.martingale) : loss);
    }
    const auto early = s.late_loss > stepping.late_loss;
    s.late_loss = select(early, loss, s.late_loss);
    s.late_time = select(early, s.time, s.late_time);
  }

  /// Accounts for a stage of length `interval`, in which the error's size changed at about `rate`.
  void advance_time(const T& interval, const T& rate) {
    state.time += interval;
    state.clock += min(interval * rate, T(1.0));
    state.interval = interval;
    state.bridge_time = interval;
  }

 private:
  [[gnu::noinline]] static void enlarge(Buffer<T>& buffer, std::size_t size) {
    buffer.resize(size);
  }

  static void update(Excursions<T>& process, const MaskOf<T>& counts, const T& value) {
    process.trough = select(counts, min(value, process.trough), T(infinity));
    process.rise = select(counts, process.rise, T(1.0));
    if (const auto higher = value > process.rise * process.trough; any(higher)) {
      process.rise = select(higher, max(value / process.trough, process.rise), process.rise);
    }
  }

  static T* room_in(Buffer<T>& buffer, int count) {
    const std::size_t room = CounterRng::room_for<T>(count);
    if (buffer.size() < room) enlarge(buffer, room);
    return buffer.data();
  }

  T position(int stage) const { return stages_ * state.steps + static_cast<double>(stage); }

  /// The position of the stage that this one is half of, and +1 or −1 for which half.
  static std::pair<T, T> halve(const T& position) {
    const T whole = floor(0.5 * position);
    return {whole, 1.0 - 2.0 * (position - 2.0 * whole)};
  }

  T bridge_exponential(const T& position) const {
    if (!stepping.halved_noise) return rng_.exponential(state.id, position);
    const auto [whole, sign] = halve(position);
    return select(sign > 0.0, rng_.exponential(state.id, whole),
                  halving_rng_.exponential(state.id, whole));
  }

  double stages_;
  CounterRng rng_;
  CounterRng halving_rng_;
  Buffer<T> normals_;
  Buffer<T> differences_;
  Buffer<T> rows_;
};

}  // namespace sgdphase
