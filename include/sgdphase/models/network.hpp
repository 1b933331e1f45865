#pragma once

#include <vector>

#include "sgdphase/problem/setup.hpp"

namespace sgdphase {

/// The paper's layers: W_1 is width × dim, W_L is 1 × width and the others are square. The vector w
/// lists them in that order, each row by row. Layers are numbered from 0 here. At depth 1, which
/// is least squares, the only layer is 1 × dim.
struct NetworkShape {
  int dim = 1;
  int width = 1;
  int depth = 2;

  int rows(int layer) const { return layer == depth - 1 ? 1 : width; }
  int columns(int layer) const { return layer == 0 ? dim : width; }
  Count offset(int layer) const {
    return layer == 0 ? 0 : Count{rows(0)} * dim + Count{layer - 1} * width * width;
  }
  Count size() const { return offset(depth - 1) + columns(depth - 1); }  ///< D
};

/// w0 for settings.init. Throws InputError if weights from a file do not fit the shape.
std::vector<double> network_start(const ModelSettings& settings, int dim, Site site);

}  // namespace sgdphase
