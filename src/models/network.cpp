#include "sgdphase/models/network.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "sgdphase/numeric/hash.hpp"
#include "sgdphase/problem/input_error.hpp"

namespace sgdphase {
namespace {

/// An entry of w0 before it is scaled by N or γ. It does not depend on either.
double unscaled_entry(const ModelSettings& settings, int depth, int layer, Count index) {
  const std::uint64_t key = hash_with(hash_with(settings.seed, Count{depth}), index);
  const auto uniform = [key](Count draw) {
    return ((hash_with(key, draw) >> 12U) + 0.5) * 0x1p-52;
  };
  switch (settings.init) {
    case Init::constant:
      return layer == 0 ? 0 : 1;
    case Init::random:
      return layer == 0 ? 0 : 1 + (settings.spread - 1) * uniform(0);
    case Init::gaussian:
      return std::sqrt(-2 * std::log(uniform(0))) * std::cos(2 * std::numbers::pi * uniform(1));
    case Init::file:
      return settings.weights[index];
    default:
      break;
  }
  return not_a_number;
}

}  // namespace

std::vector<double> network_start(const ModelSettings& settings, int dim, Site site) {
  const NetworkShape shape{dim, settings.width, site.depth};
  if (settings.init == Init::file && std::ssize(settings.weights) != shape.size()) {
    throw InputError(fmt::format(
        "model.weights: the file holds {} numbers, but {} inputs, width {} and depth {} need {}",
        settings.weights.size(), dim, shape.width, shape.depth, shape.size()));
  }
  std::vector<double> w0;
  w0.reserve(shape.size());
  for (int layer = 0; layer < shape.depth; ++layer) {
    const double scale = layer == shape.depth - 1 ? site.N : site.gamma;
    for (Count k = 0; k < Count{shape.rows(layer)} * shape.columns(layer); ++k) {
      w0.push_back(scale * unscaled_entry(settings, site.depth, layer, std::ssize(w0)));
    }
  }
  return w0;
}

}  // namespace sgdphase
