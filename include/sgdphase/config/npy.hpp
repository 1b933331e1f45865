#pragma once

#include <istream>
#include <vector>

#include "sgdphase/numeric/basics.hpp"

namespace sgdphase {

/// An array of one or two dimensions, as numpy.save writes it.
struct NpyArray {
  Count rows = 0;
  Count columns = 1;
  std::vector<double> values;  ///< Row by row.

  /// Throws InputError unless it is finite and within the limit of a table's cells.
  double at(Count row, Count column) const;
};

/// Judges by the first byte, which starts no text in UTF-8.
inline bool is_npy(std::istream& file) { return file.peek() == 0x93; }

/// Throws InputError.
NpyArray read_npy(std::istream& file);

}  // namespace sgdphase
