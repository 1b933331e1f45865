#pragma once

#include "sgdphase/theory/landscape.hpp"

namespace sgdphase {

/// Both sides of a constant are refined until they are this close, relatively, or stop improving.
inline constexpr double target_gap = 1e-3;

struct Attained {
  double value;
  Point point;
};

/// The least a, or the greatest b or g, that a deterministic multistart search finds on the ball.
/// It stops early within target_gap of the bound `proved`. If no point has a finite value, the
/// point is empty and the value is infinite, on the side that says nothing.
Attained search_ball(const Landscape& landscape, Ratio ratio, double r, double proved);

}  // namespace sgdphase
