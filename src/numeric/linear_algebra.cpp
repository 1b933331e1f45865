#include "sgdphase/numeric/linear_algebra.hpp"

#include <Eigen/Eigenvalues>

#include "sgdphase/numeric/hash.hpp"

namespace sgdphase {

Vector scattered_direction(Eigen::Index size, Eigen::Index key) {
  Vector direction(size);
  for (Eigen::Index i = 0; i < size; ++i) {
    direction[i] = static_cast<std::int64_t>(hash_with(hash_with(0, key), i));
  }
  return direction / direction.norm();
}

Spectrum symmetric_spectrum(const Matrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

Vector symmetric_eigenvalues(const Matrix& symmetric) {
  return Eigen::SelfAdjointEigenSolver<Matrix>(symmetric, Eigen::EigenvaluesOnly).eigenvalues();
}

double spectral_norm(const Matrix& matrix) {
  const Matrix gram = matrix.rows() < matrix.cols() ? Matrix(matrix * matrix.transpose())
                                                    : Matrix(matrix.transpose() * matrix);
  return std::sqrt(symmetric_eigenvalues(gram).maxCoeff());
}

}  // namespace sgdphase
