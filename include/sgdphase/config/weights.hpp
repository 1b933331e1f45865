#pragma once

#include <istream>
#include <vector>

#include "sgdphase/models/network.hpp"

namespace sgdphase {

/// The numbers of model.weights, and what their layout shows about their order.
struct WeightsFile {
  std::vector<double> numbers;
  std::vector<Count> row_lengths;
  Count header_numbers = 0;  ///< Of a first row 0, 1, 2, ..., which may be pandas's header.
};

/// From text or .npy. Throws InputError.
WeightsFile read_weights(std::istream& file);

/// Refuses a file whose layout shows that it is not the layers of `shape`, row by row.
void check_weights_layout(const WeightsFile& file, const NetworkShape& shape);

}  // namespace sgdphase
