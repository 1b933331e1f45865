#pragma once

#include "sgdphase/kernel/lanes.hpp"
#include "sgdphase/simd/lanewise.hpp"

namespace sgdphase {

/// A path at a stationary point has no rates; its steps must still be finite.
inline constexpr double least_rate = 1e-100;

/// Euler's error in an exit probability is about 0.4 × step × rate, so this keeps it near 0.005.
template <class T>
T euler_interval(const Stepping& stepping, const T& rate) {
  return 0.0125 * stepping.refinement / (rate + least_rate);
}

/// A factor on the noise rate: 1, rising to 3.5 where a stage like the last may raise the path's
/// farthest distance by a noticeable share. The bridge between steps has an error of first order,
/// which matters only there.
template <class T>
T caution_near_record(const PathState<T>& state) {
  const T variance = state.variance_rate * state.interval;
  const T gap = state.farthest - state.distance;
  return 1.0 +
         2.5 * variance / (variance + 0.1 * square(gap) + square(0.02 * state.farthest) + tiny);
}

/// How far log f may fall in the coming step, so that the last one ends close to the target. A
/// decay rate would otherwise depend on the overshoot.
template <class T>
T room_above_target(const Stepping& stepping, const T& loss) {
  return max(0.55 / stepping.target_loss * loss - 0.45, T(0.1));
}

}  // namespace sgdphase
