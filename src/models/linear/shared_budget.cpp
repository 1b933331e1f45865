#include "sgdphase/models/linear/shared_budget.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace sgdphase {
namespace {

using Entries = Eigen::ArrayXd;

constexpr double log_margin = 1e-13;

/// A good μ. Any μ > 0 gives a bound.
double multiplier(const Entries& e, const Entries& x) {
  Entries a = e * x / (1 + x.abs());
  double mu = 0;
  for (int pass = 0; pass < 3; ++pass) {
    a /= a.matrix().norm();
    a *= e * x / (1 + x * a);
    mu = a.sum() / 2;
    a = a.sqrt();
  }
  return mu;
}

/// The maximum of h(a) = e log(1 + xa) − μa² on [0, 1].
double summit(double e, double x, double mu) {
  if (e == 0) return 0;
  const auto h = [&](double a) { return e * std::log1p(x * a) - mu * a * a; };
  const double nu = mu / std::abs(x);
  const double level = std::abs(e) / (nu + std::sqrt(nu * nu + 2 * mu * e));
  const double inner = h(std::fmin(level, 1));  // NaN: h is never level, so it rises up to 1.
  return e > 0 ? inner : std::max(inner, h(1));
}

}  // namespace

double log_growth(const Entries& e, const Entries& x) {
  if ((e * x).sum() < log_margin) return 2 * log_margin;
  const double mu = multiplier(e, x);
  double bound = mu + log_margin;
  for (Eigen::Index l = 0; l < x.size(); ++l) bound += summit(e[l], x[l], mu);
  return bound;
}

double least_remainder(const Entries& x) {
  if (!(x < 1).all()) return 0;
  const double by_largest = (1 - x.maxCoeff()) * std::exp(x.maxCoeff() - x.matrix().norm());
  return std::max(by_largest, std::exp(-log_growth(-Entries::Ones(x.size()), -x)));
}

// At one μ the bound is a sum over the layers, so changing two powers changes two terms. Among many
// layers they hardly move the best μ.
GrowthBut::GrowthBut(Entries x, int most, int few) : x_(std::move(x)), most_(most), few_(few) {
  constexpr int few_layers = 6;
  if (x_.size() <= few_layers) return;
  savings_.setZero(x_.size());
  const Entries e = Entries::Constant(x_.size(), most);
  all_ = log_growth(e, x_);
  if ((e * x_).sum() < log_margin) return;
  const double mu = multiplier(e, x_);
  for (Eigen::Index l = 0; l < x_.size(); ++l) {
    savings_[l] = summit(most, x_[l], mu) - summit(few, x_[l], mu);
  }
}

double GrowthBut::alone(Eigen::Index i, Eigen::Index j) const {
  Entries e = Entries::Constant(x_.size(), most_);
  e[i] = e[j] = few_;
  return log_growth(e, x_);
}

}  // namespace sgdphase
