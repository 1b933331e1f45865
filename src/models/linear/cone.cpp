#include "sgdphase/models/linear/cone.hpp"

#include <algorithm>
#include <cmath>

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

/// Of diag(d) + zzᵀ, by bisecting the secular equation from above (P3). This takes linear time.
TopEigenpair top_of_rank_one_update(const Vector& d, const Vector& z) {
  Eigen::Index top = 0;
  const double largest = d.maxCoeff(&top);
  const Eigen::ArrayXd gaps = largest - d.array();
  const auto bounds = [&](double rise) { return (z.array().square() / (gaps + rise)).sum() <= 1; };
  double high = z.squaredNorm();
  double low = 1e-18 * high;
  if (high == 0 || bounds(low)) return {largest + low, Vector::Unit(d.size(), top)};
  for (int halving = 0; halving < 58; ++halving) {
    const double middle = std::sqrt(low * high);
    (bounds(middle) ? high : low) = middle;
  }
  return {largest + high, Vector(z.array() / (gaps + high)).normalized()};
}

}  // namespace

ConeMaximum::ConeMaximum(Matrix Q, double scale, const Vector& lambda, const Vector& y0)
    : Q_(std::move(Q)),
      diagonal_(Q_ == Matrix(Q_.diagonal().asDiagonal())),
      scale_(scale + Q_.stableNorm()),
      inverse_lambda_(lambda.maxCoeff() / lambda.array()) {
  const Vector x0 = y0.array() / lambda.array().sqrt();
  distance_ = x0.stableNorm();
  axis_ = inverse_lambda_.cwiseSqrt().cwiseProduct(x0 / distance_);
  const TopEigenpair top = top_of_dense(Q_);
  everywhere_ = top.value + rounding(0);
  top_ = direction(top.vector);
  centre_ = direction(y0 / y0.stableNorm());
}

ConeMaximum::Direction ConeMaximum::direction(const Vector& y) const {
  const double value = diagonal_ ? Q_.diagonal().dot(y.cwiseAbs2()) : y.dot(Q_ * y);
  return {value, square(axis_.dot(y)), inverse_lambda_.dot(y.cwiseAbs2())};
}

double ConeMaximum::rounding(double mu) const {
  return 1e-14 * Q_.rows() * (scale_ + mu * inverse_lambda_.maxCoeff());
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
  constexpr int most_steps = 40;
  for (int step = 0; step < most_steps && slope(outside) < 0; ++step) {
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
