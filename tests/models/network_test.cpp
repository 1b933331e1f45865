#include "sgdphase/models/network.hpp"

#include <doctest/doctest.h>

#include "sgdphase/numeric/linear_algebra.hpp"

namespace sgdphase {
namespace {

std::vector<double> start_of(Init init, NetworkShape shape, std::uint64_t seed = 1) {
  ModelSettings settings;
  settings.width = shape.width;
  settings.init = init;
  settings.seed = seed;
  return network_start(settings, shape.dim, {.N = 3, .gamma = 0.5, .depth = shape.depth});
}

/// Without the factor N or γ.
Matrix layer_of(Init init, NetworkShape shape, int layer, std::uint64_t seed = 1) {
  const std::vector<double> w0 = start_of(init, shape, seed);
  REQUIRE(std::ssize(w0) == shape.size());
  return Eigen::Map<const RowMatrix>(&w0[shape.offset(layer)], shape.rows(layer),
                                     shape.columns(layer)) /
         (layer == shape.depth - 1 ? 3 : 0.5);
}

TEST_CASE("a seed keeps the start that it gave in release 0.1.0") {
  CHECK(start_of(Init::random, {1, 1, 3}, 7) ==
        std::vector{0.0, 0.7844411714165316, 5.323984216934852});
  const std::vector released{-0.5467035544222381, -0.5045694495716181, -0.5715153376789356,
                             -1.2266243390191567, 0.4403342757905564,  4.393462812648452};
  CHECK(as_vector(start_of(Init::gaussian, {2, 2, 2}, 7)).isApprox(as_vector(released), 1e-14));
}

TEST_CASE("at depth 1 the only layer has a weight for each input") {
  CHECK(start_of(Init::constant, {3, 8, 1}) == std::vector{0.0, 0.0, 0.0});
  CHECK(start_of(Init::random, {3, 8, 1}) == std::vector{0.0, 0.0, 0.0});
  CHECK(start_of(Init::identity, {3, 8, 1}) == std::vector{3.0, 0.0, 0.0});
}

TEST_CASE("normal starts have the variance that they are named for") {
  const NetworkShape shape{100, 400, 3};
  const auto variance_is = [&](Init init, int layer, double variance) {
    const Matrix W = layer_of(init, shape, layer);
    return std::abs(W.squaredNorm() / W.size() / variance - 1) < 4 * std::sqrt(2.0 / W.size());
  };
  CHECK(variance_is(Init::lecun, 0, 1 / 100.0));
  CHECK(variance_is(Init::he, 0, 2 / 100.0));
  CHECK(variance_is(Init::xavier, 0, 2 / 500.0));
  CHECK(variance_is(Init::lecun, 1, 1 / 400.0));
  CHECK(variance_is(Init::xavier, 2, 2 / 401.0));
}

TEST_CASE("orthogonal and identity layers have singular values 1") {
  for (const NetworkShape shape : {NetworkShape{3, 7, 3}, {7, 3, 3}, {1, 1, 2}, {5, 2, 1}}) {
    for (int layer = 0; layer < shape.depth; ++layer) {
      Matrix W = layer_of(Init::orthogonal, shape, layer);
      if (W.rows() > W.cols()) W.transposeInPlace();
      CHECK((W * W.transpose()).isIdentity(1e-13));
      CHECK(layer_of(Init::identity, shape, layer).isIdentity(0));
    }
  }
}

TEST_CASE("an orthogonal start prefers no sign") {
  Matrix sum = Matrix::Zero(3, 3);
  for (int seed = 0; seed < 400; ++seed) sum += layer_of(Init::orthogonal, {3, 3, 2}, 0, seed);
  CHECK(sum.cwiseAbs().maxCoeff() < 4 * std::sqrt(400 / 3.0));
}

}  // namespace
}  // namespace sgdphase
