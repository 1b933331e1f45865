#include <doctest/doctest.h>

#include "random_problem.hpp"

namespace sgdphase {
namespace {

struct WeightedInput {
  double weight;
  Vector x;
};

/// Finitely many inputs with the same moments as the law, up to the fourth.
std::vector<WeightedInput> cubature_of(const Data& data) {
  std::vector<WeightedInput> nodes;
  if (data.law == Law::file) {
    for (Count i = 0; i < data.samples(); ++i)
      nodes.push_back({1.0 / data.samples(), as_vector(data.input(i))});
    return nodes;
  }
  // A round law is a sphere of the right fourth moment, mixed with a mass at 0 that adds nothing to
  // any mean. The sphere is the corners of a cube and of a cross-polytope.
  const double d = data.dim;
  const double fourth = data.law == Law::gaussian ? d * (d + 2)
                        : data.law == Law::ball   ? d * square(d + 2) / (d + 4)
                                                  : d * d;
  const double mass = d * d / fourth;
  const double cube_share = data.law == Law::rademacher ? 1 : d / (d + 2);
  const Vector stretch = (as_vector(data.spectrum) / mass).cwiseSqrt();
  for (int corner = 0; corner < 1 << data.dim; ++corner) {
    Vector x = stretch;
    for (int i = 0; i < data.dim; ++i) x[i] *= (corner >> i) % 2 == 0 ? 1 : -1;
    nodes.push_back({mass * cube_share / (1 << data.dim), x});
  }
  for (int i = 0; i < data.dim; ++i) {
    nodes.push_back(
        {mass * (1 - cube_share) / d, std::sqrt(d) * stretch[i] * Vector::Unit(data.dim, i)});
  }
  return nodes;
}

/// Central differences, which are exact for a function that is quadratic in each coordinate.
template <class Function>
Matrix unit_differences(const Function& function, const Vector& w) {
  Matrix derivative(function(w).size(), w.size());
  for (Count i = 0; i < w.size(); ++i) {
    const Vector step = Vector::Unit(w.size(), i);
    derivative.col(i) = (function(w + step) - function(w - step)) / 2;
  }
  return derivative;
}

/// The paper's definitions, with D × D matrices and nothing of the library's algebra.
struct DenseLinear {
  DenseLinear(const RandomProblem& problem, const Vector& w) {
    const NetworkShape shape = problem.shape;
    const auto error_at = [&](const Vector& v) -> Vector {
      Matrix product = Matrix::Identity(shape.dim, shape.dim);
      for (int l = 0; l < shape.depth; ++l) {
        product = Matrix(Eigen::Map<const RowMatrix>(&v[shape.offset(l)], shape.rows(l),
                                                     shape.columns(l))) *
                  product;
      }
      return product.transpose() - as_vector(problem.data.beta);
    };
    const std::vector<WeightedInput> nodes = cubature_of(problem.data);
    const auto loss_gradients = [&](const Vector& v) {
      return unit_differences(
          [&](const Vector& at) {
            const Vector error = error_at(at);
            Vector losses(nodes.size());
            for (Count k = 0; k < losses.size(); ++k) losses[k] = square(error.dot(nodes[k].x));
            return losses;
          },
          v);
    };
    alpha = error_at(w);
    jacobian = unit_differences(error_at, w);
    Vector weights(nodes.size());
    for (Count k = 0; k < weights.size(); ++k) {
      weights[k] = nodes[k].weight;
      f += weights[k] * square(alpha.dot(nodes[k].x));
    }
    const Matrix each = loss_gradients(w);
    gradient = each.transpose() * weights;
    second_moment = each.transpose() * Matrix(weights.asDiagonal() * each);
    covariance = second_moment - gradient * gradient.transpose();
    hessian = unit_differences(
        [&](const Vector& v) -> Vector { return loss_gradients(v).transpose() * weights; }, w);
  }

  double f = 0;
  Vector alpha, gradient;
  Matrix jacobian, second_moment, covariance, hessian;
};

TEST_CASE("a, b, g, the noise covariance and the sharpness equal their dense definitions") {
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    RandomProblem problem(seed);
    const InputLaw law(problem.data);
    Vector w = as_vector(problem.w0) + problem.direction();
    const DenseLinear dense(problem, w);
    const auto landscape = problem.landscape(law);
    Vector unused(w.size());
    const auto at_w = [&](Ratio ratio) {
      return landscape->evaluate(ratio, as_span(w), as_span(unused));
    };
    // The covariance may vanish, so errors are measured against the moment that it is taken from.
    const double b_size = dense.second_moment.trace() / (4 * dense.f);
    const double g_size =
        dense.second_moment.cwiseProduct(dense.hessian).cwiseAbs().sum() / (2 * dense.f);
    CHECK(std::abs(at_w(Ratio::a) * dense.f / dense.gradient.squaredNorm() - 1) < 1e-10);
    CHECK(std::abs(at_w(Ratio::b) - dense.covariance.trace() / (4 * dense.f)) < 1e-10 * b_size);
    CHECK(std::abs(at_w(Ratio::g) - dense.covariance.cwiseProduct(dense.hessian).sum() /
                                        (2 * dense.f)) < 1e-10 * g_size);

    const Vector y = law.root().transpose() * dense.alpha;
    const Matrix lift = law.root().transpose() * dense.jacobian;
    const Matrix covariance = 4 * lift.transpose() * Matrix(law.noise(y * y.transpose()) * lift);
    CHECK((covariance - dense.covariance).norm() < 1e-10 * dense.second_moment.norm());

    const double sharpness = linear_sharpness(law, problem.data.beta, problem.shape, as_span(w));
    CHECK(std::abs(sharpness - symmetric_eigenvalues(dense.hessian).maxCoeff()) <
          1e-10 * dense.hessian.norm());
  }
}

TEST_CASE("the gradients of the linear network's a, b and g equal finite differences") {
  for (int seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    RandomProblem problem(seed);
    const InputLaw law(problem.data);
    const auto landscape = problem.landscape(law);
    const Vector w = as_vector(problem.w0) + problem.direction();
    const Vector along = problem.direction();
    Vector gradient(w.size());
    const auto at = [&](Ratio ratio, double step) {
      Vector moved = w + step * along;
      return landscape->evaluate(ratio, as_span(moved), as_span(gradient));
    };
    const double a = at(Ratio::a, 0);
    for (const Ratio ratio : {Ratio::a, Ratio::b, Ratio::g}) {
      constexpr double h = 1e-6;
      const double slope = (at(ratio, h) - at(ratio, -h)) / (2 * h);
      const double size = std::abs(at(ratio, 0)) + (ratio == Ratio::g ? a * a : a);
      CHECK(std::abs(gradient.dot(along) - slope) < 1e-6 * (gradient.norm() + size));
    }
  }
}

}  // namespace
}  // namespace sgdphase
