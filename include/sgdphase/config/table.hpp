#pragma once

#include <istream>

#include "sgdphase/config/keys.hpp"

namespace sgdphase {

/// Reads the columns that draft.table chooses, from text or .npy, into draft.data, and notes what
/// it leaves out. Throws InputError, with the line and column.
void read_table(std::istream& file, Draft& draft);

}  // namespace sgdphase
