#include "sgdphase/models/linear/paths/system.hpp"

#include "sgdphase/models/linear/point.hpp"

namespace sgdphase {
namespace {

template <class Dense>
std::vector<double> entries_of(const Dense& dense) {
  return {dense.data(), dense.data() + dense.size()};
}

template <class Dense>
std::span<const double> view_of(const Dense& dense) {
  return {dense.data(), static_cast<std::size_t>(dense.size())};
}

/// Noise of covariance C leaves y with the stationary covariance ηθλ_max · 2Λ_iΛ_j C_ij/(Λ_i +
/// Λ_j), which makes more noise in turn. This is the gain of that loop, by power iteration.
double loop_gain(const InputLaw& law, const Vector& relative) {
  const Matrix inverses = relative.cwiseInverse().replicate(1, law.rank());
  const Matrix response = 2 * (inverses + inverses.transpose()).cwiseInverse();
  Matrix Y = Matrix::Identity(law.rank(), law.rank()) / law.rank();
  double gain = 0;
  double growth = 1;
  for (int round = 0; round < 20; ++round) {
    Y = response.cwiseProduct(law.noise(Y));
    if (Y.trace() < 1e-12) return 0;
    gain = std::sqrt(growth * Y.trace());  // Two rounds, since two modes may only feed each other.
    growth = Y.trace();
    Y /= growth;
  }
  return gain;
}

/// λ_max of Σ ‖u_{l+1}‖² P_lᵀ (I − û_l û_lᵀ) P_l, where P_l = W_{l−1} ⋯ W_1.
double unmodelled_part(const LinearTask& task, std::span<const double> w) {
  if (task.layer(w, 0).isZero(0)) return 0;
  const std::vector<Vector> u = task.backward_vectors(w);
  Matrix below = task.layer(w, 0) * task.law.basis();
  Matrix sum = Matrix::Zero(below.cols(), below.cols());
  for (int l = 1; l < task.shape.depth; ++l) {
    const Vector direction = u[l - 1].normalized();
    const Matrix across = below - direction * (direction.transpose() * below);
    sum += u[l].squaredNorm() * across.transpose() * across;
    below = task.layer(w, l) * below;
  }
  return symmetric_eigenvalues(sum).maxCoeff();
}

}  // namespace

WhitenedInputs whiten(const InputLaw& law) {
  const Vector relative = law.eigenvalues() / law.eigenvalues().maxCoeff();
  // noise() is self-adjoint, so Tr(Λ² C(y)) = yᵀ noise(Λ²) y.
  const Matrix squares = relative.cwiseAbs2().asDiagonal();
  return {.law = law.law(),
          .full_dim = law.dim(),
          .eigenvalues = entries_of(law.eigenvalues()),
          .kappa = law.kappa(),
          .rows = view_of(law.whitened_rows()),
          .fourth_moments = view_of(law.fourth_moments()),
          .noise_load = loop_gain(law, relative),
          .noise_strength = std::max(symmetric_eigenvalues(law.noise(squares)).maxCoeff(), 0.0)};
}

LinearSystem linear_system(const LinearTask& task, const WhitenedInputs& inputs,
                           std::span<const double> w0) {
  const InputLaw& law = task.law;
  LinearSystem system{
      .inputs = &inputs,
      .shape = {law.rank(), task.shape.width, task.shape.depth},
      .start = entries_of(RowMatrix(task.layer(w0, 0) * law.basis())),
      .target = entries_of(Vector(task.target.cwiseQuotient(law.eigenvalues().cwiseSqrt()))),
      .unmodelled = unmodelled_part(task, w0)};
  system.start.insert(system.start.end(), w0.begin() + task.shape.offset(1), w0.end());
  return system;
}

}  // namespace sgdphase
