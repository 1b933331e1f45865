#include "sgdphase/models/linear/bounds.hpp"

#include <algorithm>
#include <cmath>
#include <queue>

#include "sgdphase/theory/search.hpp"

namespace sgdphase {
namespace {

/// Covers the rounding of a bound's own arithmetic, as a share of it (P11).
constexpr double rounding_margin = 1e-9;

/// ρ: what is left of r for the upper layers.
double rest_of_radius(double r, double share) { return r * std::sqrt((1 - share) * (1 + share)); }

Constants with_margin(const Constants& c, double margin) {
  constexpr double smallest = std::numeric_limits<double>::min();
  constexpr double largest = std::numeric_limits<double>::max();
  return {c.a_min > smallest ? std::min(c.a_min, largest) * std::max(1 - margin, 0.0) : 0,
          c.b_max + margin * c.b_max + smallest, c.g_max + margin * std::abs(c.g_max) + smallest};
}

ConeMaximum noise_form(const InputLaw& law, const Matrix& Y, const Vector& y0) {
  return {law.noise(Y), Y.stableNorm(), law.eigenvalues(), y0};
}

}  // namespace

LinearBounds::Forms::Forms(const InputLaw& law, const Matrix& T, const Vector& y0)
    : size(T.diagonal().maxCoeff()),
      minus_a(-T / size, 0, law.eigenvalues(), y0),
      b(noise_form(law, T / size, y0)),
      g(noise_form(law, Matrix(T / size) * Matrix(T / size), y0)) {}

LinearBounds::LinearBounds(const LinearTask& task, std::span<const double> w0)
    : LinearBounds(task, w0, LinearPoint(task, w0)) {}

LinearBounds::LinearBounds(const LinearTask& task, std::span<const double> w0,
                           const LinearPoint& start)
    : depth_(task.shape.depth),
      margin_(rounding_margin + 10 * task.law.moment_error()),
      gain_(task, w0),
      lambda_{task.law.eigenvalues().minCoeff(), task.law.eigenvalues().maxCoeff()},
      isotropic_(task.law, task.law.eigenvalues().asDiagonal(), start.error()) {
  const InputLaw& law = task.law;
  const Vector root = law.eigenvalues().cwiseSqrt();
  first_layer_ = Matrix(task.layer(w0, 0) * law.basis()).stableNorm();
  pull_ = root.cwiseProduct(start.error()).stableNorm();
  error_rounding_ = 1e-12 * (task.target.cwiseQuotient(root).stableNorm() +
                             gain_.products().size({{1, depth_}}, 0) * first_layer_);

  noise_norm_ = lambda_.upper * isotropic_.b(infinity);  // P2
  if (law.law() != Law::file) {
    const double kappa = law.kappa();
    noise_norm_ = std::min(noise_norm_, lambda_.upper * (kappa + std::max(2 * kappa - 1, 0.0)));
  }
  if (first_layer_ == 0) return;
  const Matrix scales = root.lazyProduct(root.transpose());
  const Vector theta = symmetric_eigenvalues(start.kernel().cwiseQuotient(scales));
  const double rounding = 1e-10 * theta.maxCoeff();
  at_start_.emplace(
      AtStart{LayerProducts(task, w0, 0),
              {std::sqrt(theta.minCoeff() - rounding), std::sqrt(theta.maxCoeff() + rounding)},
              Forms(law, start.kernel(), start.error()),
              noise_form(law, start.curvature(), start.error())});
}

Constants LinearBounds::on_ball(double r) const {
  const Constants by_cases{-refine(Ratio::a, r), refine(Ratio::b, r), refine(Ratio::g, r)};
  return with_margin(at_start_ ? tighter(by_cases, near_start(r)) : by_cases, margin_);
}

// P9.
Constants LinearBounds::near_start(double r) const {
  const auto& [products, singular_values, forms, second_term] = *at_start_;
  double epsilon2 = 0;
  for (int l = 0; l < depth_; ++l) epsilon2 += square(products.drift({{0, l}, {l + 1, depth_}}, r));
  const double epsilon = std::sqrt(epsilon2);
  const double delta = r * (singular_values.upper + epsilon) + error_rounding_;
  const double root_b_identity = std::sqrt(lambda_.upper * isotropic_.b(delta));

  const double kept = std::fmax(1 - epsilon / singular_values.lower, 0);
  const double theta_drift = epsilon * (2 * singular_values.upper + epsilon);
  const double first_term = square(forms.size * std::sqrt(forms.g(delta)) +
                                   theta_drift * std::sqrt(lambda_.upper) * root_b_identity);
  const double second_drift = products.curvature(r) * (pull_ + lambda_.upper * delta) -
                              (1 - rounding_margin) * products.curvature(0) * pull_;
  return {-4 * square(kept) * forms.size * forms.minus_a(delta),
          square(std::sqrt(forms.size * forms.b(delta)) + epsilon * root_b_identity),
          4 * first_term + second_term(delta) + 8 * noise_norm_ * second_drift};
}

// P10. The cases always cover the ball, so the highest is a bound whenever the loop ends. It ends
// when a case of no width is nearly as high, since no further splitting could then do better.
double LinearBounds::refine(Ratio ratio, double r) const {
  const auto narrowed = [&](Interval share, Interval gain) {
    const double rho = rest_of_radius(r, share.lower);
    if (ratio == Ratio::a) gain.lower = std::fmax(gain.lower, gain_.least(rho));
    gain.upper = std::fmin(gain.upper, gain_.greatest(rho));
    return Case{share, gain};
  };
  const auto lower = [](const Case& x, const Case& y) { return x.height < y.height; };
  std::priority_queue<Case, std::vector<Case>, decltype(lower)> cases(lower);
  const auto add = [&](Interval share, Interval gain) {
    Case part = narrowed(share, gain);
    if (part.gain.lower > part.gain.upper) return;
    part.height = std::fmin(height(ratio, part, r), infinity);  // An overflow may leave NaN.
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

// P7 and P8.
double LinearBounds::height(Ratio ratio, const Case& part, double r) const {
  const double t = r * part.share.upper;
  const double rho = rest_of_radius(r, part.share.lower);
  const auto [s_least, s] = part.gain;
  const double delta = s * t + gain_.drift(rho) * first_layer_ + error_rounding_;
  const double lambda = lambda_.upper;
  if (ratio == Ratio::a) {
    return -4 * std::max(lambda_.lower, -lambda * isotropic_.minus_a(delta)) * s_least * s_least;
  }

  const double omega = first_layer_ + t;
  const double M = gain_.products().jacobian_square(rho);
  const double phi = M * omega * omega;
  if (ratio == Ratio::b) return lambda * s * s * isotropic_.b(delta) + phi * noise_norm_;

  const double first_term = square(lambda * s * s) * isotropic_.g(delta) +
                            (phi * noise_norm_) * (lambda * (2 * s * s + phi));
  const double pairs = omega * (s * M + omega * omega * gain_.products().curvature(rho));
  return 4 * first_term + 8 * (noise_norm_ * pairs) * (pull_ + lambda * delta);
}

}  // namespace sgdphase
