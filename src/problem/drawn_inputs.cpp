#include "sgdphase/problem/drawn_inputs.hpp"

#include "sgdphase/numeric/hash.hpp"
#include "sgdphase/numeric/linear_algebra.hpp"
#include "sgdphase/numeric/variates.hpp"

namespace sgdphase {
namespace {

/// Keeps a table independent of a start with the same seed, whose key holds the depth here.
constexpr Count table_stream = -1;

/// One input U with E[UUᵀ] = I.
Vector whitened_input(Law law, Count dim, std::uint64_t key) {
  const auto uniform = [key](Count draw) { return open_uniform(hash_with(key, draw)); };
  Vector normal = Vector::NullaryExpr(
      dim, [&](Count i) { return box_muller(uniform(2 * i), uniform(2 * i + 1)); });
  if (law == Law::gaussian) return normal;
  if (law == Law::rademacher) return normal.cwiseSign();
  const double radius = law == Law::sphere
                            ? std::sqrt(dim)
                            : std::sqrt(dim + 2) * std::pow(uniform(2 * dim), 1.0 / dim);
  return radius * normal.normalized();
}

}  // namespace

std::vector<double> drawn_inputs(Law law, std::span<const double> spectrum, Count rows,
                                 std::uint64_t seed) {
  const Vector root = as_vector(spectrum).cwiseSqrt();
  const std::uint64_t key = hash_with(seed, table_stream);
  std::vector<double> inputs;
  inputs.reserve(rows * spectrum.size());
  for (Count row = 0; row < rows; ++row) {
    const Vector input = root.cwiseProduct(whitened_input(law, root.size(), hash_with(key, row)));
    inputs.insert(inputs.end(), input.begin(), input.end());
  }
  return inputs;
}

double extreme_odds(const Data& data) {
  if (data.law == Law::file) return data.samples();
  // A corner of the cube, or a cap that holds three quarters of ‖U‖² in one direction.
  return data.law == Law::gaussian ? infinity : std::exp2(data.dim);
}

}  // namespace sgdphase
