#include "sgdphase/models/linear/seeds.hpp"

#include <algorithm>
#include <cmath>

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
  const Matrix directions = symmetric_spectrum(LinearPoint(task, seeds[0]).form(ratio)).vectors;
  const Vector worst =
      directions.col(ratio == Ratio::a ? 0 : root.size() - 1).cwiseQuotient(root).normalized();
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
  return seeds;
}

}  // namespace sgdphase
