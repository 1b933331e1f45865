#pragma once

#include "sgdphase/models/linear/point.hpp"

namespace sgdphase {

/// Starts for the search, shaped as the extrema of P7 are: the upper layers shrink ‖u‖ (for a) or
/// grow it (for b and g), and the first layer turns the error towards the ratio's worst direction.
std::vector<Point> linear_seeds(const LinearTask& task, const Point& w0, Ratio ratio, double r);

}  // namespace sgdphase
