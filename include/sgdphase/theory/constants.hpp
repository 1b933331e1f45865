#pragma once

#include <cmath>

#include "sgdphase/numeric/basics.hpp"

namespace sgdphase {

/// A_min, B_max and G_max on a ball, or bounds on them.
struct Constants {
  double a_min = not_a_number;
  double b_max = not_a_number;
  double g_max = not_a_number;
};

/// The better of two sets of proved bounds. NaN counts as no bound.
inline Constants tighter(const Constants& x, const Constants& y) {
  return {std::fmax(x.a_min, y.a_min), std::fmin(x.b_max, y.b_max), std::fmin(x.g_max, y.g_max)};
}

/// The true constants lie between `proved` and `attained`.
struct Enclosure {
  Constants paper;     ///< Lemmas 8 to 10; NaN where they do not apply.
  Constants proved;    ///< Hold on the whole ball, so they can show that a condition holds.
  Constants attained;  ///< Values at points of the ball, so they can show that one fails.
};

}  // namespace sgdphase
