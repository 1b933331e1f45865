#include "sgdphase/config/limits.hpp"

#include <fmt/core.h>

#include "sgdphase/models/network.hpp"
#include "sgdphase/problem/input_error.hpp"

namespace sgdphase {

void check_grid_size(const Axes& grid) {
  const double cells =
      1.0 * grid.eta.size() * grid.r.size() * grid.N.size() * grid.gamma.size() * grid.depth.size();
  if (cells > most_cells) {
    throw InputError(fmt::format(
        "grid.eta, grid.r, grid.N, grid.gamma and grid.depth have {}, {}, {}, {} and {} values: "
        "{:.3g} cells, above the limit of {}. Split the sweep",
        grid.eta.size(), grid.r.size(), grid.N.size(), grid.gamma.size(), grid.depth.size(), cells,
        most_cells));
  }
}

void check_network_size(const Spec& spec) {
  const Axes& grid = spec.grid;
  const NetworkShape shape{spec.data.dim, spec.model.width, grid.depth.back()};
  if (shape.size() > most_weights) {
    throw InputError(
        fmt::format("model.width = {}, grid.depth = {} and data.dim = {} give {} weights, above "
                    "the limit of {}",
                    shape.width, shape.depth, shape.dim, shape.size(), most_weights));
  }
  if (spec.model.init != Init::file) return;
  // This throws if the weights do not fit the shape.
  for (const int depth : grid.depth) network_start(spec.model, shape.dim, {.depth = depth});
}

}  // namespace sgdphase
