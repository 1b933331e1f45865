#pragma once

#include <Eigen/Core>

#include <span>

namespace sgdphase {

using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;
using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline Eigen::Map<const Vector> as_vector(std::span<const double> values) {
  return {values.data(), static_cast<Eigen::Index>(values.size())};
}

inline std::span<double> as_span(Vector& vector) {
  return {vector.data(), static_cast<std::size_t>(vector.size())};
}

/// A pseudo-random unit vector that depends only on its size and the key.
Vector scattered_direction(Eigen::Index size, Eigen::Index key);

// Eigen's decompositions are slow to compile, so they are instantiated once, behind these.

/// Eigenvalues in ascending order, with an orthonormal eigenvector a column.
struct Spectrum {
  Vector values;
  Matrix vectors;
};

Spectrum symmetric_spectrum(const Matrix& symmetric);
Vector symmetric_eigenvalues(const Matrix& symmetric);
/// Of XᵀX, at a cost that is cubic only in the smaller side of X. If that is the rows, the
/// eigenvalues beyond their number, which are 0, are left out.
Spectrum gram_spectrum(const Eigen::Ref<const RowMatrix>& X);
double spectral_norm(const Matrix& matrix);

}  // namespace sgdphase
