#include <doctest/doctest.h>

#include "models/mlp/random_tanh.hpp"
#include "sgdphase/models/mlp/network_derivatives.hpp"
#include "sgdphase/models/mlp/relu_network.hpp"
#include "sgdphase/problem/input_error.hpp"

namespace sgdphase {
namespace {

/// ℓ_i and its derivatives along w_j and w_k, from the forward pass alone.
AnyLoss::Second tanh_loss_along(const RandomTanh& net, const Vector& w, Count i, Count j, Count k) {
  using Number = AnyLoss::Second;
  std::vector<Number> signal(net.data.input(i).begin(), net.data.input(i).end());
  Count next = 0;
  for (int layer = 0; layer < net.site.depth; ++layer) {
    std::vector<Number> output(net.shape().rows(layer));
    for (Number& z : output) {
      for (const Number& h : signal) {
        z += Number{{w[next], next == j ? 1.0 : 0.0}, next == k ? 1.0 : 0.0} * h;
        ++next;
      }
      if (layer + 1 < net.site.depth) z = tanh(z);
    }
    signal = output;
  }
  return square(signal[0] - net.data.labels[i]);
}

/// The definitions, with D × D matrices.
struct DenseTanh {
  DenseTanh(const RandomTanh& net, const Vector& w) : hessian(Matrix::Zero(w.size(), w.size())) {
    const Count n = net.data.samples();
    Matrix gradients(w.size(), n);
    for (Count i = 0; i < n; ++i) {
      f += tanh_loss_along(net, w, i, 0, 0).value.value / n;
      for (Count j = 0; j < w.size(); ++j) {
        for (Count k = 0; k < w.size(); ++k) {
          const auto loss = tanh_loss_along(net, w, i, j, k);
          gradients(j, i) = loss.value.slope;
          hessian(j, k) += loss.slope.slope / n;
        }
      }
    }
    slope = gradients.rowwise().mean();
    const Matrix centred = gradients.colwise() - slope;
    covariance = centred.lazyProduct(centred.transpose()) / n;
  }

  double f = 0;
  Vector slope;
  Matrix hessian, covariance;
};

TEST_CASE("tanh: a, b and g agree with their dense definitions") {
  int more_samples_than_weights = 0;
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    RandomTanh net(seed, 16);
    const Vector w = net.point_at_distance(0.5);
    const DenseTanh dense(net, w);
    more_samples_than_weights += net.data.samples() > w.size();
    const auto near = [](double value) {
      return doctest::Approx(value).epsilon(1e-10).scale(1e-6);
    };
    CHECK(net.value(Ratio::a, w) == near(dense.slope.squaredNorm() / dense.f));
    CHECK(net.value(Ratio::b, w) == near(dense.covariance.trace() / (4 * dense.f)));
    CHECK(net.value(Ratio::g, w) ==
          near(dense.hessian.cwiseProduct(dense.covariance).sum() / (2 * dense.f)));
  }
  CHECK(more_samples_than_weights > 3);
}

TEST_CASE("tanh: the gradients of a, b and g agree with differences") {
  for (int seed = 0; seed < 40; ++seed) {
    RandomTanh net(seed, 16);
    const Vector w = net.point_at_distance(0.5);
    const Vector move = net.point_at_distance(1e-6) - as_vector(net.landscape->start());
    for (const Ratio ratio : {Ratio::a, Ratio::b, Ratio::g}) {
      CAPTURE(seed);
      Vector gradient(w.size());
      net.landscape->evaluate(ratio, std::span(w.data(), w.size()), as_span(gradient));
      const double change = (net.value(ratio, w + move) - net.value(ratio, w - move)) / 2;
      CHECK(std::abs(change - gradient.dot(move)) <= 1e-6 * gradient.norm() * move.norm());
    }
  }
}

TEST_CASE("tanh: the start has the dense loss and sharpness") {
  for (int seed = 0; seed < 10; ++seed) {
    const RandomTanh net(seed, 6);
    const Start start = sample_start(ErasedLoss<TanhNetwork>(net.settings, net.data, net.site));
    const DenseTanh dense(net, as_vector(start.weights));
    CHECK(start.loss == doctest::Approx(dense.f).epsilon(1e-12));
    CHECK(start.sharpness ==
          doctest::Approx(symmetric_eigenvalues(dense.hessian).maxCoeff()).epsilon(1e-8));
  }
}

TEST_CASE_TEMPLATE("a network's matrix products agree with dual numbers, kept or not", Network,
                   TanhNetwork, ReluNetwork) {
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    RandomTanh net(seed, 400);
    net.settings.init = Init::gaussian;
    net.settings.width = 1 + 3 * (seed % 5);
    net.site = {1, 0.5, 1 + seed % 4};
    const ErasedLoss<Network> loss(net.settings, net.data, net.site);
    const Point w = loss.start();
    const Vector v = scattered_direction(std::ssize(w), seed);
    const auto all_of = [&](LossDerivatives& at) {
      return std::vector<Vector>{Vector{{at.f().value}}, at.f().gradient,      at.hessian_times(v),
                                 at.third_derivative(v), Vector{{at.noise()}}, at.noise_gradient()};
    };
    SampleDerivatives by_duals(loss, w);
    const auto expected = all_of(by_duals);
    const auto found = all_of(*network_derivatives(*loss.layered(), w));
    CHECK(found == all_of(*network_derivatives(*loss.layered(), w, 0)));
    for (std::size_t k = 0; k < found.size(); ++k) {
      CHECK((found[k] - expected[k]).norm() <= 1e-12 * expected[k].norm());
    }
  }
}

TEST_CASE("tanh: a built-in input law is refused") {
  CHECK_THROWS_WITH_AS(TanhNetwork({}, {}, {}), doctest::Contains("data.law = file"), InputError);
}

}  // namespace
}  // namespace sgdphase
