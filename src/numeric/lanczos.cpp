#include "sgdphase/numeric/lanczos.hpp"

#include <cmath>

#include "sgdphase/numeric/linear_algebra.hpp"

namespace sgdphase {

double largest_eigenvalue(const SymmetricMap& multiply, Count size) {
  constexpr int most_steps = 200;
  constexpr double tolerance = 1e-8;
  Vector previous = Vector::Zero(size);
  Vector current = scattered_direction(size, 0);
  Vector next(size);
  Matrix tridiagonal = Matrix::Zero(1, 1);
  double coupling = 0;
  for (int m = 0;; ++m) {
    multiply(as_span(current), as_span(next));
    tridiagonal(m, m) = current.dot(next);
    next -= tridiagonal(m, m) * current + coupling * previous;
    coupling = next.stableNorm();
    if (!next.allFinite()) return infinity;

    const Spectrum ritz = symmetric_spectrum(tridiagonal);
    const double residual = coupling * std::abs(ritz.vectors(m, m));
    if (residual <= tolerance * ritz.values.cwiseAbs().maxCoeff() || m == most_steps) {
      return ritz.values[m];
    }
    tridiagonal.conservativeResizeLike(Matrix::Zero(m + 2, m + 2));
    tridiagonal(m + 1, m) = tridiagonal(m, m + 1) = coupling;
    previous.swap(current);
    current = next / coupling;
  }
}

}  // namespace sgdphase
