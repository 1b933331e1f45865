#include <algorithm>
#include <cmath>
#include <optional>

#include "sgdphase/models/mlp/sample_bounds.hpp"
#include "sgdphase/models/mlp/tanh_network.hpp"
#include "sgdphase/numeric/dense_product.hpp"
#include "sgdphase/numeric/extreme_eigenvalues.hpp"

// From bounds on each sample to bounds on A, B and G: T7 to T9 of docs/proofs-tanh.md.

namespace sgdphase {
namespace tanh_proof {
namespace {

/// Bounds on the three quadratic forms of T1 in the unit residual, with K = JJᵀ.
struct Forms {
  double kernel = 0;                ///< λ ≤ λ_min(K)
  double noise = infinity;          ///< β ≥ λ_max(P∘K)
  double noise_squared = infinity;  ///< χ ≥ λ_max(P∘K²)
  double greatest = infinity;       ///< ≥ λ_max(K)
};

/// The Jacobian on the ball (T7).
struct JacobianBounds {
  Eigen::ArrayXd row;         ///< J̄_i ≥ |J_i|
  Eigen::ArrayXd row_change;  ///< δ_i ≥ |J_i − J_i⁰|
  double norm = 0;            ///< J̄ ≥ ‖J‖
  double change = 0;          ///< δ ≥ ‖J − J⁰‖
};

JacobianBounds bound_jacobian(const Matrix& inputs, const SampleBounds& s) {
  const Eigen::ArrayXd length = inputs.colwise().norm();
  const auto rows = [&](const Eigen::ArrayXd& u, const Eigen::ArrayXd& rest) -> Eigen::ArrayXd {
    return ((u * length).square() + rest.square()).sqrt();
  };
  const auto whole = [&](const Vector& u, const Vector& rest) {
    return std::hypot(spectral_norm(inputs * u.asDiagonal()), rest.norm());
  };
  return {rows(s.u_most, s.rest_most), rows(s.u_change, s.rest_change),
          whole(s.u_most, s.rest_most), whole(s.u_change, s.rest_change)};
}

Matrix gram(const Matrix& columns) { return symmetric_product(columns.transpose(), columns); }

bool exceeds(const Matrix& K, double bound) { return all_below(-K, -bound - margin * K.trace()); }

/// λ_min(K) from below, for K ≽ 0.
double least_eigenvalue(const Matrix& K) {
  if (!exceeds(K, 0)) return 0;
  return std::max(0.0, symmetric_eigenvalues(K).minCoeff() - margin * K.trace());
}

/// λ_max(P∘K) from above, for K ≽ 0.
double largest_centred(const Matrix& K) {
  const Matrix centred = Matrix(K.diagonal().asDiagonal()) - K / K.rows();
  return greatest_eigenvalue(centred) + margin * centred.trace();
}

Matrix kernel_at(const Centre& centre) {
  const Count n = centre[0].input.cols();
  Matrix K = Matrix::Zero(n, n);
  for (const CentreLayer& layer : centre) K += gram(layer.backward).cwiseProduct(gram(layer.input));
  return K;
}

}  // namespace

/// K at w0, with bounds on the forms of T1 there.
struct StartKernel {
  Matrix K;
  double greatest = greatest_eigenvalue(K) + margin * K.trace();
  double centred = largest_centred(K);
  double centred_square = largest_centred(gram(K));
  mutable std::optional<double> known_least;

  /// It may be 0 where it would not exceed `useless`.
  double least(double useless) const {
    if (!exceeds(K, useless)) return 0;
    if (!known_least) known_least = least_eigenvalue(K);
    return *known_least;
  }
};

namespace {

/// T8 (a) to (c): the first layer by Schur's product theorem. Good for large balls.
Forms forms_by_first_layer(const Matrix& inputs, const SampleBounds& s) {
  const Matrix upper = gram(inputs * s.u_most.matrix().asDiagonal());
  const Vector rows =
      upper.colwise().norm().transpose() + s.rest_most.matrix() * s.rest_most.matrix().norm();
  return {least_eigenvalue(gram(inputs * s.u_least.matrix().asDiagonal())),
          largest_centred(upper) + square(s.rest_most.maxCoeff()), square(rows.maxCoeff())};
}

/// T8 (d) to (f): all layers, as a perturbation of w0. Exact for these forms as the ball shrinks.
Forms forms_by_perturbation(const StartKernel& start, const JacobianBounds& J) {
  const double K_change =
      (J.norm * J.row_change + J.change * start.K.diagonal().array().sqrt()).maxCoeff();
  return {square(std::max(0.0, std::sqrt(start.least(square(J.change))) - J.change)),
          square(std::sqrt(start.centred) + J.row_change.maxCoeff()),
          square(std::sqrt(start.centred_square) + K_change),
          square(std::sqrt(start.greatest) + J.change)};
}

/// Ω ≥ Σ |e_j| M_j (T9).
double residual_curvature(const Centre& centre, const Vector& labels, double r,
                          const SampleBounds& s, const JacobianBounds& J) {
  const CentreLayer& last = centre.back();
  const double saturated = (last.norm + r) * std::sqrt(last.weights.size());
  const Eigen::ArrayXd start =
      (last.output.transpose() - labels).array().abs() + margin * saturated;
  const Eigen::ArrayXd each = (start + r * J.row).min(labels.array().abs() + saturated);
  return std::min((each * s.hessian).sum(),
                  (start * s.hessian).sum() + r * J.norm * s.hessian.matrix().norm());
}

/// Bounds every signal on the ball.
double largest_signal(const Centre& centre, double r) {
  double scale = 1 + centre[0].input.norm();
  for (const CentreLayer& layer : centre) scale *= 1 + layer.norm + r;
  return scale;
}

}  // namespace

struct StartFacts {
  Centre centre;
  std::optional<StartKernel> kernel;
};

}  // namespace tanh_proof

Constants TanhNetwork::proved(double r) const {
  using namespace tanh_proof;
  const Count n = samples();
  if (!facts_) facts_ = std::make_shared<StartFacts>(StartFacts{centre_of(shape_, start_, data_)});
  const Centre& centre = facts_->centre;
  const double scale = largest_signal(centre, r);
  if (!(scale < 1e60)) return nothing_proved;  // A product of four might overflow.

  // Splitting the budget may take about a hundredth of a second.
  const double cases = std::min(256.0, 8e6 / n / (shape_.size() + 1000));
  const SampleBounds s = bound_samples(centre, r, cases);
  const JacobianBounds J = bound_jacobian(centre[0].input, s);

  Forms best{.noise = square(J.row.maxCoeff()), .greatest = square(J.norm)};
  // With more samples than weights K is singular, and n × n matrices gain little.
  if (n <= std::clamp<Count>(shape_.size(), 128, 2048)) {
    if (!facts_->kernel) facts_->kernel = StartKernel{kernel_at(centre)};
    for (const Forms& forms :
         {forms_by_first_layer(centre[0].input, s), forms_by_perturbation(*facts_->kernel, J)}) {
      best = {std::max(best.kernel, forms.kernel), std::min(best.noise, forms.noise),
              std::min(best.noise_squared, forms.noise_squared),
              std::min(best.greatest, forms.greatest)};
    }
  }
  const double gauss_newton = std::min(best.noise_squared, best.greatest * best.noise);
  const double Omega = residual_curvature(centre, as_vector(data_.labels), r, s, J);
  // Each term that underflowed is later multiplied by at most four signals.
  const double lost = std::numeric_limits<double>::min() * std::pow(scale, 4);
  const auto above = [&](double bound) { return bound * (1 + margin) + lost; };
  return {std::max(4 * best.kernel / n * (1 - margin) - lost, 0.0), above(best.noise),
          above(4 * (gauss_newton + best.noise * Omega) / n),
          above(2 * (best.greatest + Omega) / n)};
}

}  // namespace sgdphase
