#include "sgdphase/models/linear/upper_layers.hpp"

#include <algorithm>
#include <cmath>

namespace sgdphase {
namespace {

/// A product this much smaller than its factors has lost too many digits to be relied on (P11).
constexpr double deepest_cancellation = 1e-4;
/// Norms below this are replaced by it, since their squares could underflow.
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

}  // namespace

UpperLayers::UpperLayers(const LinearTask& task, std::span<const double> w0)
    : depth_(task.shape.depth), scalar_(task.shape.width == 1) {
  const bool reliable = measure_runs(task, w0);
  kappa_.setZero(depth_);
  for (int l = 1; l < depth_; ++l) {
    double log_kappa = -infinity;
    for (int to = l + 1; to <= depth_; ++to) {
      for (int from = 1; from <= l; ++from) {
        log_kappa =
            std::max(log_kappa, log_norm_(from, l) + log_norm_(l + 1, to) - log_norm_(from, to));
      }
    }
    kappa_[l] = std::exp(log_kappa);
  }

  Vector z = task.backward_vectors(w0).front();
  gain_ = z.stableNorm();
  if (!reliable) return;
  z /= gain_;
  for (int l = 1; l < depth_; ++l) {
    const auto W = task.layer(w0, l);
    const Vector image = W * z;
    chain_.push_back({1 / image.norm(), spectral_norm(W - image.lazyProduct(z.transpose()))});
    z = image / image.norm();
  }
  std::ranges::reverse(chain_);
}

bool UpperLayers::measure_runs(const LinearTask& task, std::span<const double> w0) {
  log_norm_.setZero(depth_ + 1, depth_ + 1);
  Matrix factorwise = log_norm_;
  bool reliable = true;
  for (int from = depth_ - 1; from > 0; --from) {
    Matrix run = task.layer(w0, from);
    for (int to = from + 1; to <= depth_; ++to) {
      if (to > from + 1) run = task.layer(w0, to - 1) * run;
      const double norm = spectral_norm(run);
      log_norm_(from, to) = std::log(std::max(norm, least_norm));
      factorwise(from, to) = log_norm_(from, from + 1) + factorwise(from + 1, to);
      reliable = reliable && std::isfinite(norm) && norm > least_norm &&
                 log_norm_(from, to) > factorwise(from, to) + std::log(deepest_cancellation);
    }
  }
  if (!reliable) log_norm_ = factorwise;
  return reliable;
}

double UpperLayers::product(std::initializer_list<Run> runs, double rho) const {
  Eigen::ArrayXd powers = Eigen::ArrayXd::Zero(depth_);
  double at_start = 0;
  for (const Run& run : runs) {
    powers.segment(run.from, run.to - run.from) += 1;
    at_start += log_norm_(run.from, run.to);
  }
  return std::exp(at_start + shared_budget_bound(powers, rho * kappa_));
}

double UpperLayers::drift(double rho) const {
  return product({{1, depth_}}, rho) - (1 - 1e-12) * std::exp(log_norm_(1, depth_));
}

Interval UpperLayers::gain(double rho) const {
  const double moved = drift(rho);
  return {std::fmax(gain_ - moved, gain_ * least_share_of_gain(rho)), gain_ + moved};
}

double UpperLayers::least_share_of_gain(double rho) const {
  if (chain_.empty()) return 0;
  Eigen::ArrayXd x(chain_.size());
  double secant = 1;  // C_l
  for (Eigen::Index l = 0; l < x.size(); ++l) {
    x[l] = (1 + 1e-10) * secant * chain_[l].k * rho;
    if (!(x[l] < 1)) return 0;
    if (scalar_) continue;
    const double mu = secant * chain_[l].k * chain_[l].m / (1 - x[l]);
    const double nu = x[l] / (1 - x[l]);
    secant = nu * (mu + nu) < 1 ? std::sqrt(1 + mu * mu / (1 - nu * nu)) : mu + nu;
  }
  return std::exp(-shared_budget_bound(-Eigen::ArrayXd::Ones(x.size()), -x));
}

}  // namespace sgdphase
