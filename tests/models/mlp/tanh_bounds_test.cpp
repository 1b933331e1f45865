#include <doctest/doctest.h>

#include "models/mlp/random_tanh.hpp"
#include "sgdphase/models/mlp/sample_bounds.hpp"
#include "sgdphase/theory/search.hpp"

namespace sgdphase {
namespace {

TEST_CASE("tanh: no sampled or optimised point crosses a proved bound") {
  int informative = 0;
  for (int seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    RandomTanh net(seed, 4);
    const double r = net.log_uniform(1e-4, 3);
    const Enclosure ball = enclose(*net.landscape, r);
    const Constants& proved = ball.proved;
    const Constants& attained = ball.attained;
    CHECK(ball.obstacle == Obstacle::none);
    CHECK(attained.a_min >= proved.a_min);
    CHECK(attained.b_max <= proved.b_max);
    CHECK(attained.g_max <= proved.g_max);
    informative += proved.a_min > 0.5 * attained.a_min;
    for (int k = 0; k < 10; ++k) {
      const Vector w = net.point_at_distance(r * net.log_uniform(0.1, 1));
      CHECK(net.value(Ratio::a, w) >= proved.a_min);
      CHECK(net.value(Ratio::b, w) <= proved.b_max);
      CHECK(net.value(Ratio::g, w) <= proved.g_max);
      CHECK(net.value(Ratio::a, w) <= 2 * proved.h_max);
      CHECK(net.landscape->sharpness(std::span(w.data(), w.size())) <= proved.h_max);
    }
  }
  CHECK(informative > 30);  // Bounds of 0 and infinity would pass everything above.
}

// A, B and G have slack that could hide a wrong step, so each sample's bounds are checked too.
TEST_CASE("tanh: each sample's gradient and Hessian stay within T3 to T6") {
  for (int seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    RandomTanh net(seed, 1);
    const double r = net.log_uniform(1e-3, 3);
    const auto centre_at = [&](const Vector& w) {
      return tanh_proof::centre_of(net.shape(), std::span(w.data(), w.size()), net.data);
    };
    // ∇y, with each layer column by column, which changes no length.
    const auto slope_at = [&](const Vector& w) {
      Vector slope(w.size());
      for (int l = 0; const auto& layer : centre_at(w)) {
        const Matrix block = layer.backward.lazyProduct(layer.input.transpose());
        slope.segment(net.shape().offset(l++), block.size()) = block.reshaped();
      }
      return slope;
    };
    const Vector w0 = as_vector(net.landscape->start());
    const auto bounds = tanh_proof::bound_samples(centre_at(w0), r, 64);
    const Count rest = w0.size() - net.shape().offset(1);
    for (int k = 0; k < 30; ++k) {
      const Vector w = net.point_at_distance(r);
      const Vector other = w + 1e-3 * (net.point_at_distance(r) - w);
      const Vector u = centre_at(w)[0].backward;
      CHECK(u.norm() >= bounds.u_least[0]);
      CHECK(u.norm() <= bounds.u_most[0]);
      CHECK((u - centre_at(w0)[0].backward).norm() <= bounds.u_change[0]);
      CHECK(slope_at(w).tail(rest).norm() <= bounds.rest_most[0]);
      CHECK((slope_at(w) - slope_at(w0)).tail(rest).norm() <= bounds.rest_change[0]);
      CHECK((slope_at(other) - slope_at(w)).norm() <= bounds.hessian[0] * (other - w).norm());
    }
  }
}

/// Three orthogonal inputs of length 2, from the constant start of width 4, which fits them.
Constants proved_for_orthogonal_inputs(Site site, double r) {
  Data data;
  data.law = Law::file;
  data.dim = 3;
  data.inputs = {2, 0, 0, 0, 2, 0, 0, 0, 2};
  data.labels = {0, 0, 0};
  return TanhNetwork({}, data, site).proved(r);
}

TEST_CASE("tanh: on a small ball around a minimiser the bounds meet the closed forms") {
  for (int depth = 2; depth <= 5; ++depth) {
    const double K = 4 * 4 * 9 * std::pow(4 * 0.5, 2 * (depth - 2));  // |x|² |u|², times I.
    const Constants proved = proved_for_orthogonal_inputs({3, 0.5, depth}, 1e-7);
    CHECK(proved.a_min == doctest::Approx(4 * K / 3).epsilon(1e-5));
    CHECK(proved.b_max == doctest::Approx(K * 2 / 3).epsilon(1e-5));
    CHECK(proved.g_max == doctest::Approx(4 * K * K / 3 * 2 / 3).epsilon(1e-5));
  }
}

TEST_CASE("tanh: with r < gamma, the bound on A grows like N squared") {
  for (int depth = 2; depth <= 4; ++depth) {
    const double small = proved_for_orthogonal_inputs({1e3, 0.5, depth}, 0.25).a_min;
    const double large = proved_for_orthogonal_inputs({1e5, 0.5, depth}, 0.25).a_min;
    CHECK(small > 0);
    CHECK(large >= 1e4 * small);
  }
}

TEST_CASE("tanh: nothing is claimed where the bounds would overflow") {
  const Constants proved = proved_for_orthogonal_inputs({1e200, 1, 3}, 1);
  CHECK(proved.a_min == 0);
  CHECK(proved.b_max == infinity);
  CHECK(proved.g_max == infinity);
}

}  // namespace
}  // namespace sgdphase
