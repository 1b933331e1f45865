#include "sgdphase/sweep/limits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sgdphase/models/network.hpp"
#include "sgdphase/problem/input_error.hpp"

namespace sgdphase {
namespace {

/// G_max goes as the square of the curvature, and must leave room in a double for its sums.
constexpr double most_decades_of_curvature = 140;

/// Θ λ_max(S) is about q N² (qγ)^(2L−4) E[X_i²] at the start, or has √q for q if signs are random.
void check_curvature(const Spec& spec, Site site) {
  const std::vector<double>& moments = spec.data.spectrum;
  const double input = moments.empty() ? 1 : std::ranges::max(moments);
  const double q = spec.model.width;
  const double mean = spec.model.init == Init::random ? (1 + spec.model.spread) / 2 : 1;
  const double gain = (spec.model.init == Init::gaussian ? std::sqrt(q) : q * mean) * site.gamma;
  const double decades = std::log10(q * input) + 2 * std::log10(mean * site.N) +
                         (2 * site.depth - 4) * std::log10(gain);
  if (std::abs(decades) > most_decades_of_curvature) {
    throw InputError(fmt::format(
        "grid.N = {}, grid.gamma = {} and grid.depth = {}, with model.width = {} and a mean square "
        "input (data.spectrum) of {}, give a curvature near 1e{:.0f}, too {} for the constants to "
        "fit a double. Keep it within 1e-{} and 1e{}; gamma near 1/width does at any depth",
        site.N, site.gamma, site.depth, q, input, decades, decades > 0 ? "large" : "small",
        most_decades_of_curvature, most_decades_of_curvature));
  }
}

}  // namespace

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
  for (const int depth : grid.depth) {
    if (spec.model.init == Init::file) {
      network_start(spec.model, shape.dim, {.depth = depth});  // Throws if they do not fit.
    } else {
      check_curvature(spec, {grid.N.front(), grid.gamma.front(), depth});
      check_curvature(spec, {grid.N.back(), grid.gamma.back(), depth});
    }
  }
}

}  // namespace sgdphase
