#include "sgdphase/models/linear/products.hpp"

#include <algorithm>
#include <cmath>

namespace sgdphase {
namespace {

/// A product this much smaller than its factors has lost too many digits to be relied on (P11).
constexpr double deepest_cancellation = 1e-4;
/// Makes a bound at w0 safe to subtract from one on the ball.
constexpr double rounded_down = 1 - 1e-12;
/// Norms below this are replaced by it, so that their logarithms and ratios stay finite.
constexpr double least_norm = 1e-100;

/// An upper bound on Σ e_l log(1 + x_l a_l) over a ≥ 0 with ‖a‖ ≤ 1, where e_l x_l ≥ 0 and x_l > −1
/// (P4). The iteration only chooses the multiplier μ: any μ > 0 gives a bound.
double shared_budget_bound(const Eigen::ArrayXd& e, const Eigen::ArrayXd& x) {
  constexpr double rounding = 1e-13;
  if ((e * x).sum() < rounding) return 2 * rounding;
  Eigen::ArrayXd a = e * x / (1 + x.abs());
  double mu = 0;
  for (int pass = 0; pass < 3; ++pass) {
    a /= a.matrix().norm();
    a *= e * x / (1 + x * a);
    mu = a.sum() / 2;
    a = a.sqrt();
  }
  double bound = mu + rounding;
  for (Eigen::Index l = 0; l < x.size(); ++l) {
    if (e[l] == 0) continue;
    const auto penalised = [&](double at) { return e[l] * std::log1p(x[l] * at) - mu * at * at; };
    const double nu = mu / std::abs(x[l]);
    const double summit = std::abs(e[l]) / (nu + std::sqrt(nu * nu + 2 * mu * e[l]));
    const double inner = penalised(std::fmin(summit, 1));  // NaN: no summit, so it rises to 1.
    bound += e[l] > 0 ? inner : std::max(inner, penalised(1));
  }
  return bound;
}

/// A lower bound on Π (1 − x_l a_l) over the same a (P4).
double least_remainder(const Eigen::ArrayXd& x) {
  if (!(x < 1).all()) return 0;
  const double by_largest = (1 - x.maxCoeff()) * std::exp(x.maxCoeff() - x.matrix().norm());
  return std::max(by_largest, std::exp(-shared_budget_bound(-Eigen::ArrayXd::Ones(x.size()), -x)));
}

}  // namespace

LayerProducts::LayerProducts(const LinearTask& task, std::span<const double> w0, int first)
    : first_(first),
      depth_(task.shape.depth),
      log_norm_(Matrix::Zero(depth_ + 1, depth_ + 1)),
      kappa_(Eigen::ArrayXd::Zero(depth_)) {
  Matrix factorwise = log_norm_;
  for (int from = depth_ - 1; from >= first; --from) {
    Matrix run = task.layer(w0, from);
    if (from == 0) run = run * task.law.basis();
    for (int to = from + 1; to <= last_end(from); ++to) {
      if (to > from + 1) run = task.layer(w0, to - 1) * run;
      const double norm = spectral_norm(run);
      log_norm_(from, to) = std::log(std::max(norm, least_norm));
      factorwise(from, to) = log_norm_(from, from + 1) + factorwise(from + 1, to);
      resolved_ = resolved_ && std::isfinite(norm) && norm > least_norm &&
                  log_norm_(from, to) > factorwise(from, to) + std::log(deepest_cancellation);
    }
  }
  if (!resolved_) log_norm_ = factorwise;

  for (int l = first; l < depth_; ++l) {
    double log_kappa = -infinity;
    for (int from = first; from <= l; ++from) {
      for (int to = l + 1; to <= last_end(from); ++to) {
        log_kappa =
            std::max(log_kappa, log_norm_(from, l) + log_norm_(l + 1, to) - log_norm_(from, to));
      }
    }
    kappa_[l] = std::exp(log_kappa);
  }
}

double LayerProducts::size(std::initializer_list<Run> runs, double rho) const {
  Eigen::ArrayXd powers = Eigen::ArrayXd::Zero(depth_);
  double at_start = 0;
  for (const Run& run : runs) {
    powers.segment(run.from, run.to - run.from) += 1;
    at_start += log_norm_(run.from, run.to);
  }
  return std::exp(at_start + shared_budget_bound(powers, rho * kappa_));
}

double LayerProducts::drift(std::initializer_list<Run> runs, double rho) const {
  return size(runs, rho) - rounded_down * size(runs, 0);
}

double LayerProducts::jacobian_square(double rho) const {
  double sum = 0;
  for (int l = first_; l < depth_; ++l) sum += square(size({{first_, l}, {l + 1, depth_}}, rho));
  return sum;
}

double LayerProducts::curvature(double rho) const {
  const int L = depth_;
  double sum = 0;
  for (int i = first_; i < L; ++i) {
    for (int j = first_; j < i; ++j) {
      sum += size(
          {{i + 1, L}, {i + 1, L}, {j + 1, L}, {j + 1, i}, {first_, i}, {first_, j}, {first_, j}},
          rho);
    }
  }
  return sum;
}

GainBounds::GainBounds(const LinearTask& task, std::span<const double> w0)
    : shape_(task.shape), products_(task, w0, 1) {
  Vector z = task.backward_vectors(w0).front();
  at_start_ = z.stableNorm();
  if (!products_.resolved()) return;
  z /= at_start_;
  for (int l = 1; l < shape_.depth; ++l) {
    const auto W = task.layer(w0, l);
    const Vector image = W * z;
    chain_.push_back({1 / image.norm(), spectral_norm(W - image.lazyProduct(z.transpose()))});
    z = image / image.norm();
  }
  std::ranges::reverse(chain_);
}

// P6, in cases by the share of ρ that goes into turning the layers rather than shrinking them.
double GainBounds::least(double rho) const {
  const double by_drift = std::fmax(at_start_ - drift(rho), 0);
  if (chain_.empty()) return by_drift;
  constexpr int cases = 32;
  double remainder = 1;
  Eigen::ArrayXd x(chain_.size());
  Eigen::ArrayXd worst_x = Eigen::ArrayXd::Zero(x.size());
  for (int turn = 0; turn < (shape_.width == 1 ? 1 : cases) && remainder > 0; ++turn) {
    const double shrinking = (1 + 1e-10) * rho * std::sqrt(1 - square(1.0 * turn / cases));
    const double turning = rho * (turn + 1) / cases;
    double secant = 1;
    for (Eigen::Index l = 0; l < x.size(); ++l) {
      const auto [k, m] = chain_[l];
      x[l] = secant * k * shrinking;
      if (shape_.width > 1) secant = std::sqrt(1 + square(secant * k * (m + turning) / (1 - x[l])));
    }
    if ((x <= worst_x).all()) continue;
    if (const double left = least_remainder(x); left < remainder) {
      remainder = left;
      worst_x = x;
    }
  }
  return std::max(by_drift, at_start_ * remainder);
}

}  // namespace sgdphase
