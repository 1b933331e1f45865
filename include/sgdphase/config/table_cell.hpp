#pragma once

#include <optional>
#include <string_view>

namespace sgdphase {

/// Fourth powers of a table's numbers, and their squares, must fit a double.
inline constexpr double largest_cell = 1e30;

/// The finite number in a cell, given the decimal mark, '.' or ','. Thousands may be grouped by the
/// other mark, a space or an apostrophe.
std::optional<double> cell_number(std::string_view cell, char mark);

/// Whether the cell is a number with either mark.
bool is_number(std::string_view cell);

/// Whether the cell is empty, or what programs write for no value, such as NA, inf or #DIV/0!.
bool is_missing(std::string_view cell);

inline bool is_text(std::string_view cell) { return !is_number(cell) && !is_missing(cell); }

}  // namespace sgdphase
