#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sgdphase/problem/setup.hpp"

namespace sgdphase {

/// Rows from a built-in law with S = diag(spectrum), one after another. A longer table with the
/// same seed begins with the shorter one.
std::vector<double> drawn_inputs(Law law, std::span<const double> spectrum, Count rows,
                                 std::uint64_t seed);

/// About one draw in so many is as extreme as any that the data's law can give.
double extreme_odds(const Data& data);

}  // namespace sgdphase
