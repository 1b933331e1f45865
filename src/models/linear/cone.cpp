#include "sgdphase/models/linear/cone.hpp"

#include <algorithm>
#include <cmath>

#include "sgdphase/theory/search.hpp"

namespace sgdphase {

ConeMaximum::ConeMaximum(Matrix Q, double scale, const Vector& lambda, const Vector& y0)
    : Q_(std::move(Q)), scale_(scale), inverse_lambda_(lambda.maxCoeff() / lambda.array()) {
  const Vector x0 = y0.array() / lambda.array().sqrt();
  distance_ = x0.stableNorm();
  axis_ = inverse_lambda_.cwiseSqrt().cwiseProduct(x0 / distance_);
  const Spectrum spectrum = symmetric_spectrum(Q_);
  everywhere_ = top_eigenvalue(spectrum);
  top_ = direction(spectrum.vectors.rightCols<1>());
  centre_ = direction(y0 / y0.stableNorm());
}

ConeMaximum::Direction ConeMaximum::direction(const Vector& y) const {
  return {y.dot(Q_ * y), square(axis_.dot(y)), inverse_lambda_.dot(y.cwiseAbs2())};
}

double ConeMaximum::top_eigenvalue(const Spectrum& spectrum) const {
  const double rounding = 1e-14 * Q_.rows() * (scale_ + spectrum.values.cwiseAbs().maxCoeff());
  return spectrum.values.allFinite() ? spectrum.values.maxCoeff() + rounding : infinity;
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
    Matrix penalised = Q_ + mu * axis_.lazyProduct(axis_.transpose());
    penalised.diagonal() -= mu * cosine2 * inverse_lambda_;
    const Spectrum spectrum = symmetric_spectrum(penalised);
    bound = std::min(bound, top_eigenvalue(spectrum) + 1e-14 * mu * inverse_lambda_.maxCoeff());
    const Direction next = direction(spectrum.vectors.rightCols<1>());
    (slope(next) < 0 ? outside : inside) = next;
  }
  return bound;
}

}  // namespace sgdphase
