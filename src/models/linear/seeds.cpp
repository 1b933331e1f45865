#include "sgdphase/models/linear/seeds.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "sgdphase/numeric/lanczos.hpp"

namespace sgdphase {
namespace {

Point moved_along(Point w, const Vector& direction, double distance) {
  Eigen::Map<Vector>(w.data(), direction.size()) += distance * direction;
  return w;
}

/// The unit gradient of ‖u‖, or 0 where it has none.
Vector gain_gradient(const LinearTask& task, const Point& w) {
  const std::vector<Vector> u = task.backward_vectors(w);
  Vector gradient = Vector::Zero(task.shape.size());
  Vector z = u[0].stableNormalized();
  for (int l = 1; l < task.shape.depth; ++l) {
    task.writable_layer(as_span(gradient), l) = u[l].lazyProduct(z.transpose());
    z = task.layer(w, l) * z;
  }
  return gradient.stableNormalized();
}

/// The unit y for which a is least at w, or b or the first term of g greatest.
Vector worst_error(const LinearTask& task, const Point& w, Ratio ratio) {
  const LinearPoint point(task, w);
  FactoredMatrix Y = point.form(ratio);
  if (ratio == Ratio::g) Y.right -= 2 * point.curvature().right;
  const auto multiply = [&](std::span<const double> x, std::span<double> image) {
    const Vector y = as_vector(x);
    std::ranges::copy(ratio == Ratio::a ? Vector(-Y.times(y)) : task.law.noise_times(Y, y),
                      image.begin());
  };
  // The extremes of S are those of the first layer's part, and a Krylov space finds the least last.
  const Vector& lambda = task.law.eigenvalues();
  Vector start = 0.01 * scattered_direction(lambda.size(), 0);
  Eigen::Index extreme = 0;
  ratio == Ratio::a ? lambda.minCoeff(&extreme) : lambda.maxCoeff(&extreme);
  start[extreme] = 1;
  constexpr int max_steps = 24;
  return as_vector(
      leading_direction(multiply, as_span(start), std::min(task.law.rank(), max_steps)));
}

/// The nearest saddle that two moves of rank one reach: one layer stops u, so that β = 0, and a
/// lower one stops Sβ*. There a = 0, which a local search on a large ball does not find.
Point near_saddle(const LinearTask& task, const Point& w0) {
  const int L = task.shape.depth;
  const std::vector<Vector> u = task.backward_vectors(w0);
  std::vector<Vector> x{task.root * task.target};
  for (int l = 0; l + 1 < L; ++l) x.emplace_back(task.layer(w0, l) * x[l]);
  const auto stopping_x = [&](int j) { return x[j + 1].stableNorm() / x[j].stableNorm(); };
  int upper = L - 1;
  int lower = 0;
  double least = infinity;
  for (int k = 1, j = 0; k < L; ++k) {
    if (stopping_x(k - 1) < stopping_x(j)) j = k - 1;
    const double cost =
        std::hypot(u[k - 1].stableNorm() / u[k].stableNorm(), std::fmax(stopping_x(j), 0));
    if (cost < least) std::tie(least, upper, lower) = std::tuple(cost, k, j);
  }
  constexpr double nearly = 1 - 1e-7;  // At the saddle itself f is 0 if β* is.
  Point w = w0;
  const Vector left = u[upper].stableNormalized();
  const Vector right = x[lower].stableNormalized();
  task.writable_layer(w, upper) -=
      (nearly * left).lazyProduct(Vector(task.transposed_layer(w0, upper) * left).transpose());
  task.writable_layer(w, lower) -=
      Vector(task.layer(w0, lower) * right).lazyProduct(nearly * right.transpose());
  return w;
}

}  // namespace

std::vector<Point> linear_seeds(const LinearTask& task, const Point& w0, Ratio ratio, double r) {
  // At an extremum of ‖u‖ on the ball, the gradient is parallel to the move.
  const double signed_r = ratio == Ratio::a ? -r : r;
  Vector upper_move = gain_gradient(task, w0);
  for (int pass = 0; pass < 3; ++pass) {
    const Vector there = gain_gradient(task, moved_along(w0, upper_move, signed_r));
    if (there.dot(upper_move) > 0) upper_move = (there + upper_move).normalized();
  }
  std::vector<Point> seeds{moved_along(w0, upper_move, signed_r)};

  // Errors are in the eigenvectors of S here, where the first layer moves them isotropically.
  const Vector root = task.law.eigenvalues().cwiseSqrt();
  const Vector worst = worst_error(task, seeds[0], ratio).cwiseQuotient(root).normalized();
  const auto error_at = [&](const Point& w) -> Vector {
    return LinearPoint(task, w).error().cwiseQuotient(root);
  };
  const auto off_line = [&](const Vector& x) -> Vector { return x - x.dot(worst) * worst; };

  const double reach = r * task.backward_vectors(seeds[0]).front().stableNorm();
  const double just_enough = 1.02 * off_line(error_at(seeds[0])).norm() / reach + 1e-4;
  // The angle shares r between the first layer (its sine) and the upper move (its cosine). Where
  // the worst direction is hard to reach, a is least with ‖u‖ grown, which lengthens the reach.
  std::vector<double> angles{std::asin(std::fmin(just_enough, 0.9)), std::asin(0.5)};
  if (ratio == Ratio::a && just_enough > 0.9) angles.insert(angles.end(), {1.4, 1.7, 2.0, 2.3});
  for (const double angle : angles) {
    const double share = std::sin(angle);
    const Point w = moved_along(w0, upper_move, signed_r * std::cos(angle));
    const Vector u = task.backward_vectors(w).front();
    const Vector miss = off_line(error_at(w));
    const double spare =
        std::sqrt(std::fmax(square(share * r) * u.squaredNorm() - miss.squaredNorm(), 0));
    for (const double side : {1, -1}) {
      const Vector turn = task.law.basis() * (side * spare * worst - miss).stableNormalized();
      task.writable_layer(seeds.emplace_back(w), 0) +=
          (share * r * u.stableNormalized()).lazyProduct(turn.transpose());
      if (spare == 0) break;
    }
  }
  if (ratio == Ratio::a && task.shape.depth > 1) seeds.push_back(near_saddle(task, w0));
  return seeds;
}

}  // namespace sgdphase
