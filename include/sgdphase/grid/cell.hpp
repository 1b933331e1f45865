#pragma once

#include <span>

#include "sgdphase/ensemble/estimates.hpp"
#include "sgdphase/theory/verdict.hpp"

// Where theory and paths meet.

namespace sgdphase {

enum class Phase : std::int8_t {
  not_computed = -1,
  guaranteed,
  converges_inside,
  converges_outside,
  does_not_converge,
  leaves_ball,  ///< Stopped by paths.stop_on_exit, so their fate is unknown.
  not_simulated
};

/// Guaranteed where Theorem 4 holds, and otherwise what more than half of the paths do.
Phase phase_of(const Verdict& verdict, const Tally::Totals& totals, const Tally::Radius& radius);

/// Whether the exits contradict the best proved bound. In a sweep of `cells` cells whose bounds are
/// all true, the chance that any does is below 0.1%.
bool violates(const Verdict& verdict, Count exited, Count paths, const Ensemble& ensemble,
              Count cells);

/// The exit probability from one ball at one η.
struct ExitPoint {
  double eta = 0;
  double probability = not_a_number;  ///< NaN if no paths were run.
  Interval limits;
};

struct CriticalEta {
  double value = not_a_number;
  Interval limits;
};

/// The η at which half of the paths first leave the ball, from points in ascending η. The value is
/// interpolated in log η, and NaN outside the grid. The limits are the nearest grid values at which
/// the exit probability is surely below and above one half, or else 0 and infinity.
CriticalEta critical_eta(std::span<const ExitPoint> curve);

}  // namespace sgdphase
