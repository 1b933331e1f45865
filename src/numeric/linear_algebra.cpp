#include "sgdphase/numeric/linear_algebra.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include <algorithm>

#include "sgdphase/numeric/dense_product.hpp"
#include "sgdphase/numeric/extreme_eigenvalues.hpp"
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
  if (symmetric.isDiagonal(0) && symmetric.allFinite()) {
    Vector values = symmetric.diagonal();
    std::ranges::sort(values);
    return values;
  }
  return Eigen::SelfAdjointEigenSolver<Matrix>(symmetric, Eigen::EigenvaluesOnly).eigenvalues();
}

Spectrum gram_spectrum(const Eigen::Ref<const RowMatrix>& X) {
  if (X.rows() >= X.cols()) return symmetric_spectrum(symmetric_product(X.transpose(), X));
  const Eigen::HouseholderQR<Matrix> factors(X.transpose());
  const Matrix R = factors.matrixQR().topRows(X.rows()).triangularView<Eigen::Upper>();
  Spectrum spectrum = symmetric_spectrum(symmetric_product(R, R.transpose()));
  spectrum.vectors.conservativeResizeLike(Matrix::Zero(X.cols(), X.rows()));
  spectrum.vectors.applyOnTheLeft(factors.householderQ());
  return spectrum;
}

double spectral_norm(const Matrix& matrix) {
  const double size = matrix.cwiseAbs().maxCoeff();  // Scaled out, as its square may not fit.
  if (size == 0) return 0;
  Matrix wide = matrix / size;
  if (wide.rows() == 1 || wide.cols() == 1) return size * wide.norm();
  if (wide.rows() > wide.cols()) wide.transposeInPlace();
  return size * std::sqrt(greatest_eigenvalue(symmetric_product(wide, wide.transpose())));
}

}  // namespace sgdphase
