#include "sgdphase/models/linear/cone.hpp"

#include <algorithm>
#include <cmath>

#include "sgdphase/numeric/extreme_eigenvalues.hpp"
#include "sgdphase/theory/search.hpp"

namespace sgdphase {
namespace {

struct TopEigenpair {
  double value;
  Vector vector;
};

TopEigenpair top_of_dense(const Matrix& symmetric) {
  const Spectrum spectrum = symmetric_spectrum(symmetric);
  return {spectrum.values.allFinite() ? spectrum.values.maxCoeff() : infinity,
          spectrum.vectors.rightCols<1>()};
}

/// Of diag(d) + zzᵀ (P3), in linear time. The reciprocal of the secular sum is concave, so Newton's
/// method rises to its root, and the last loop steps over that.
TopEigenpair top_of_rank_one_update(const Vector& d, const Vector& z) {
  Eigen::Index top = 0;
  const double largest = d.maxCoeff(&top);
  const double weight = z.squaredNorm();
  if (!(weight > 0)) return {largest, Vector::Unit(d.size(), top)};
  const Eigen::ArrayXd gaps = (largest - d.array()) / weight;
  const Eigen::ArrayXd shares = z.array().square() / weight;
  const auto secular = [&](double rise) { return (shares / (gaps + rise)).sum(); };
  double rise = std::max((shares - gaps).maxCoeff(), 1e-18);
  if (rise == 1e-18 && secular(rise) <= 1) {
    return {largest + weight * rise, Vector::Unit(d.size(), top)};
  }
  for (int step = 0; step < 40; ++step) {
    const double sum = secular(rise);
    const double change = sum * (sum - 1) / (shares / (gaps + rise).square()).sum();
    rise += change;
    if (!(change > 1e-15 * rise)) break;
  }
  double bound = rise;
  for (double more = 1e-15; bound < 1 && !(secular(bound) <= 1); more *= 8) bound += more * bound;
  return {largest + weight * std::fmin(bound, 1), Vector(z.array() / (gaps + rise)).normalized()};
}

/// Above this size a dense matrix is not decomposed for each cone.
constexpr Eigen::Index largest_dense = 32;

/// A 2 × 2 form in the parts of y along y0 and across it, which is never below Q (P3).
Matrix two_by_two(const Matrix& Q, const Vector& y0, double top) {
  const Vector unit = y0.stableNormalized();
  const Vector image = Q * unit;
  const double along = unit.dot(image);
  const double across = (image - along * unit).stableNorm();
  return Matrix{{along, across}, {across, top}};
}

}  // namespace

ConeMaximum::ConeMaximum(Matrix Q, double scale, Vector lambda, Vector y0)
    : Q_(std::move(Q)),
      diagonal_(Q_ == Matrix(Q_.diagonal().asDiagonal())),
      scale_(Q_.rows() * (scale + Q_.stableNorm())) {
  double largest = Q_.allFinite() ? -infinity : infinity;
  const bool reduced = !diagonal_ && Q_.rows() > largest_dense;
  if (reduced) {
    largest = std::max(largest, greatest_eigenvalue(Q_));
    Q_ = two_by_two(Q_, y0, largest);
    lambda = Vector::Constant(2, lambda.maxCoeff());
    y0 = Vector{{y0.stableNorm(), 0}};
  }
  inverse_lambda_ = lambda.maxCoeff() / lambda.array();
  const Vector x0 = y0.array() / lambda.array().sqrt();
  distance_ = x0.stableNorm();
  axis_ = inverse_lambda_.cwiseSqrt().cwiseProduct(x0 / distance_);
  const TopEigenpair top =
      diagonal_ ? top_of_rank_one_update(Q_.diagonal(), Vector::Zero(Q_.rows())) : top_of_dense(Q_);
  everywhere_ = (reduced ? largest : std::max(largest, top.value)) + rounding(0);
  top_ = direction(top.vector);
  centre_ = direction(y0 / y0.stableNorm());
}

ConeMaximum::Direction ConeMaximum::direction(const Vector& y) const {
  const double value = diagonal_ ? Q_.diagonal().dot(y.cwiseAbs2()) : y.dot(Q_ * y);
  return {value, square(axis_.dot(y)), inverse_lambda_.dot(y.cwiseAbs2())};
}

double ConeMaximum::rounding(double mu) const {
  return 1e-14 * (scale_ + Q_.rows() * mu * inverse_lambda_.maxCoeff());
}

// Every μ ≥ 0 gives a bound, which is convex in μ, and every direction gives a line below it. The
// next μ is where a falling line (a direction outside the cone) meets a rising one (inside).
double ConeMaximum::operator()(double delta) const {
  if (!(delta < distance_)) return everywhere_;
  constexpr double narrowest_sine = 1e-5;  // Narrower cones would be lost in rounding.
  const double cosine2 = 1 - square(std::max(delta / distance_, narrowest_sine));
  const auto slope = [cosine2](const Direction& d) { return d.along - cosine2 * d.length; };

  double bound = everywhere_;
  Direction outside = top_;
  Direction inside = centre_;
  constexpr int max_steps = 40;
  for (int step = 0; step < max_steps && slope(outside) < 0; ++step) {
    const double mu = (outside.value - inside.value) / (slope(inside) - slope(outside));
    const double least_possible = inside.value + mu * slope(inside);
    if (!(mu > 0 && bound - least_possible > target_gap / 4 * std::abs(bound))) break;
    const Vector shift = mu * cosine2 * inverse_lambda_;
    const Vector z = std::sqrt(mu) * axis_;
    const TopEigenpair top =
        diagonal_ ? top_of_rank_one_update(Q_.diagonal() - shift, z)
                  : top_of_dense(Q_ - Matrix(shift.asDiagonal()) + z.lazyProduct(z.transpose()));
    bound = std::min(bound, top.value + rounding(mu));
    const Direction next = direction(top.vector);
    (slope(next) < 0 ? outside : inside) = next;
  }
  return bound;
}

}  // namespace sgdphase
