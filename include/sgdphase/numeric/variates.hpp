#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

// Starts and drawn tables must be the same everywhere, which <random>'s distributions are not.

namespace sgdphase {

/// A uniform number strictly between 0 and 1, from random bits.
inline double open_uniform(std::uint64_t bits) { return ((bits >> 12U) + 0.5) * 0x1p-52; }

/// A standard normal number, from two uniform ones.
inline double box_muller(double u, double v) {
  return std::sqrt(-2 * std::log(u)) * std::cos(2 * std::numbers::pi * v);
}

}  // namespace sgdphase
