#pragma once

#include <istream>
#include <vector>

#include "sgdphase/config/keys.hpp"

// Both throw InputError, with the line and column.

namespace sgdphase {

/// Reads the columns that draft.table chooses into draft.data, and notes whatever it leaves out.
void read_table(std::istream& text, Draft& draft);

/// Every number in the text, row by row. Rows may differ in length.
std::vector<double> read_numbers(std::istream& text);

}  // namespace sgdphase
