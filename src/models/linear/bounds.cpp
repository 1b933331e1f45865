#include "sgdphase/models/linear/bounds.hpp"

#include <algorithm>
#include <cmath>
#include <queue>

#include "sgdphase/theory/search.hpp"

namespace sgdphase {
namespace {

/// Every proved bound is moved outwards by this share of itself (P11).
constexpr double rounding_margin = 1e-9;

/// ρ: what is left of r for the upper layers.
double rest_of_radius(double r, double share) { return r * std::sqrt((1 - share) * (1 + share)); }

ConeMaximum noise_form(const InputLaw& law, const Matrix& Y, const Vector& y0) {
  Matrix Q = law.noise(Y);
  const double scale = Q.norm() + Y.norm();
  return {std::move(Q), scale, law.eigenvalues(), y0};
}

}  // namespace

LinearBounds::Forms::Forms(const InputLaw& law, const Matrix& T, const Vector& y0)
    : size(T.diagonal().maxCoeff()),
      minus_a(-T / size, 1, law.eigenvalues(), y0),
      b(noise_form(law, T / size, y0)),
      g(noise_form(law, Matrix(T / size) * Matrix(T / size), y0)) {}

LinearBounds::LinearBounds(const LinearTask& task, std::span<const double> w0)
    : LinearBounds(task, w0, LinearPoint(task, w0)) {}

LinearBounds::LinearBounds(const LinearTask& task, std::span<const double> w0,
                           const LinearPoint& start)
    : depth_(task.shape.depth),
      upper_(task, w0),
      lambda_{task.law.eigenvalues().minCoeff(), task.law.eigenvalues().maxCoeff()},
      isotropic_(task.law, task.law.eigenvalues().asDiagonal(), start.error()) {
  const InputLaw& law = task.law;
  const Vector root = law.eigenvalues().cwiseSqrt();
  const Matrix first = task.layer(w0, 0) * law.basis();
  first_frobenius_ = first.stableNorm();
  first_spectral_ =
      first_frobenius_ > 0 ? first_frobenius_ * spectral_norm(first / first_frobenius_) : 0;
  pull_ = root.cwiseProduct(start.error()).stableNorm();
  error_rounding_ = 1e-12 * (task.target.cwiseQuotient(root).stableNorm() +
                             upper_.product({{1, depth_}}, 0) * first_frobenius_);

  noise_norm_ = lambda_.upper * isotropic_.b(infinity);  // P2
  if (law.law() != Law::file) {
    const double kappa = law.kappa();
    noise_norm_ = std::min(noise_norm_, lambda_.upper * (kappa + std::max(2 * kappa - 1, 0.0)));
  }
  if (first_frobenius_ > 0) {
    const Matrix scales = root.lazyProduct(root.transpose());
    const Vector theta = symmetric_eigenvalues(start.kernel().cwiseQuotient(scales));
    const double rounding = 1e-10 * theta.maxCoeff();
    at_start_.emplace(
        AtStart{{std::sqrt(theta.minCoeff() - rounding), std::sqrt(theta.maxCoeff() + rounding)},
                Forms(law, start.kernel(), start.error())});
  }
}

Constants LinearBounds::on_ball(double r) const {
  constexpr double smallest = std::numeric_limits<double>::min();
  constexpr double largest = std::numeric_limits<double>::max();
  const double a = std::min(-refine(Ratio::a, r), largest);
  return {a > smallest ? a * (1 - rounding_margin) : 0,
          refine(Ratio::b, r) * (1 + rounding_margin) + smallest,
          refine(Ratio::g, r) * (1 + rounding_margin) + smallest};
}

// P10. The cases always cover the ball, so the highest is a bound whenever the loop ends. It ends
// when a case of no width is nearly as high, since no further splitting could then do better.
double LinearBounds::refine(Ratio ratio, double r) const {
  const auto narrowed = [&](Interval share, Interval gain) {
    const Interval possible = upper_.gain(rest_of_radius(r, share.lower));
    return Case{share,
                {std::fmax(gain.lower, possible.lower), std::fmin(gain.upper, possible.upper)}};
  };
  const auto lower = [](const Case& x, const Case& y) { return x.height < y.height; };
  std::priority_queue<Case, std::vector<Case>, decltype(lower)> cases(lower);
  const auto add = [&](Interval share, Interval gain) {
    Case part = narrowed(share, gain);
    if (part.gain.lower > part.gain.upper) return;
    part.height = height(ratio, part, r);
    cases.push(part);
  };

  add({0, 1}, {0, infinity});
  double unavoidable = -infinity;
  constexpr int most_splits = 48;
  for (int split = 0; split < most_splits; ++split) {
    const auto [share, gain, highest] = cases.top();
    const double middle = (share.lower + share.upper) / 2;
    Case thin = narrowed({middle, middle}, gain);
    if (thin.gain.lower <= thin.gain.upper) {
      if (ratio == Ratio::a) thin.gain.upper = thin.gain.lower;
      unavoidable = std::max(unavoidable, height(ratio, thin, r));
    }
    if (highest <= unavoidable + target_gap / 2 * std::abs(unavoidable)) break;
    cases.pop();
    // Only a pairs the least ‖u‖ of a case with the cone of its greatest.
    if (ratio == Ratio::a && gain.upper * share.lower > gain.lower * share.upper) {
      const double cut = (gain.lower + gain.upper) / 2;
      add(share, {gain.lower, cut});
      add(share, {cut, gain.upper});
    } else {
      add({share.lower, middle}, gain);
      add({middle, share.upper}, gain);
    }
  }
  return cases.top().height;
}

double LinearBounds::height(Ratio ratio, const Case& part, double r) const {
  Limits limits{r * part.share.upper, rest_of_radius(r, part.share.lower), part.gain,
                error_rounding_};
  limits.delta += limits.s.upper * limits.t;
  if (at_start_) limits.delta += upper_.drift(limits.rho) * first_spectral_;
  // An overflow leaves NaN, which fmax and fmin turn into the bound that says nothing.
  if (ratio == Ratio::a) return -std::fmax(least_a(limits), 0);
  return std::fmin(ratio == Ratio::b ? greatest_b(limits) : greatest_g(limits), infinity);
}

/// M of P7.
double LinearBounds::upper_jacobian_square(double rho) const {
  double sum = 0;
  for (int l = 1; l < depth_; ++l) sum += square(upper_.product({{1, l}, {l + 1, depth_}}, rho));
  return sum;
}

/// ε of P8.
double LinearBounds::jacobian_drift(const Limits& limits) const {
  double sum = square(upper_.drift(limits.rho));
  for (int l = 1; l < depth_; ++l) {
    const auto around = [&](double rho) { return upper_.product({{1, l}, {l + 1, depth_}}, rho); };
    sum += square(around(limits.rho) * (first_spectral_ + limits.t) -
                  (1 - 1e-12) * around(0) * first_spectral_);
  }
  return std::sqrt(sum);
}

double LinearBounds::least_a(const Limits& limits) const {
  const double rayleigh =
      std::max(lambda_.lower, -lambda_.upper * isotropic_.minus_a(limits.delta));
  const double by_first_layer = 4 * rayleigh * limits.s.lower * limits.s.lower;  // P7
  if (!at_start_) return by_first_layer;
  const Forms& forms = at_start_->forms;
  const double kept = 1 - jacobian_drift(limits) / at_start_->singular_values.lower;
  if (!(kept > 0)) return by_first_layer;
  return std::fmax(by_first_layer,
                   -4 * square(kept) * forms.size * forms.minus_a(limits.delta));  // P8
}

double LinearBounds::greatest_b(const Limits& limits) const {
  const double b_identity = lambda_.upper * isotropic_.b(limits.delta);
  const double phi = upper_jacobian_square(limits.rho) * square(first_frobenius_ + limits.t);
  const double by_first_layer = square(limits.s.upper) * b_identity + phi * noise_norm_;  // P7
  if (!at_start_) return by_first_layer;
  const Forms& forms = at_start_->forms;
  return std::fmin(by_first_layer, square(std::sqrt(forms.size * forms.b(limits.delta)) +
                                          jacobian_drift(limits) * std::sqrt(b_identity)));  // P8
}

double LinearBounds::greatest_g(const Limits& limits) const {
  const auto [t, rho, s, delta] = limits;
  const int L = depth_;
  const double M = upper_jacobian_square(rho);
  const double phi = M * square(first_frobenius_ + t);
  const double gain2 = square(s.upper);
  double first_term = square(gain2 * lambda_.upper) * isotropic_.g(delta) +
                      (phi * noise_norm_) * (lambda_.upper * (2 * gain2 + phi));  // P7
  if (at_start_) {                                                                // P8
    const Forms& forms = at_start_->forms;
    const double epsilon = jacobian_drift(limits);
    const double theta_drift = epsilon * (2 * at_start_->singular_values.upper + epsilon);
    first_term =
        std::fmin(first_term, square(forms.size * std::sqrt(forms.g(delta)) +
                                     theta_drift * lambda_.upper * std::sqrt(isotropic_.b(delta))));
  }

  double pairs = 0;  // P9
  for (int i = 2; i < L; ++i) {
    for (int j = 1; j < i; ++j) {
      pairs += upper_.product(
          {{i + 1, L}, {i + 1, L}, {j + 1, L}, {j + 1, i}, {1, i}, {1, j}, {1, j}}, rho);
    }
  }
  const double omega = first_spectral_ + t;
  const double curvature = omega * (s.upper * M + square(omega) * pairs);
  return 4 * first_term + 8 * (noise_norm_ * curvature) * (pull_ + lambda_.upper * delta);
}

}  // namespace sgdphase
