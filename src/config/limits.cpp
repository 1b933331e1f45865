#include "sgdphase/config/limits.hpp"

#include <fmt/core.h>

#include "sgdphase/config/text.hpp"

namespace sgdphase {

void check_grid_size(const std::vector<Axis>& axes) {
  double cells = 1;
  std::vector<std::string> factors;
  for (const Axis& axis : axes) {
    cells *= axis.size();
    if (axis.size() > 1) factors.push_back(fmt::format("{} values of {}", axis.size(), axis.key));
  }
  if (cells > max_cells) {
    throw InputError(fmt::format("{} give {:.3g} cells, above the limit of {}. Split the sweep",
                                 joined(factors, " and "), cells, max_cells));
  }
}

void check_network_size(const NetworkShape& shape) {
  if (shape.size() <= max_weights) return;
  throw InputError(
      fmt::format("model.width = {}, grid.depth = {} and data.dim = {} give {} weights, above "
                  "the limit of {}",
                  shape.width, shape.depth, shape.dim, shape.size(), max_weights));
}

}  // namespace sgdphase
