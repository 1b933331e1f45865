#include "sgdphase/numeric/linear_algebra.hpp"

#include <Eigen/Eigenvalues>

namespace sgdphase {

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
