#include "sgdphase/numeric/lanczos.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "sgdphase/numeric/linear_algebra.hpp"

namespace sgdphase {
namespace {

/// The matrix in the Lanczos basis. The last coupling leads out of the basis.
class Tridiagonal {
 public:
  void append(double diagonal, double coupling) {
    diagonal_.push_back(diagonal);
    couplings_.push_back(coupling);
    size_ = std::max({size_, std::abs(diagonal), coupling});
  }
  /// Within a factor of 3 of the norm.
  double size() const { return size_; }

  /// The largest eigenvalue, from above, by bisection.
  double top() const {
    double low = std::ranges::max(diagonal_);
    double high = 3.001 * size_;
    for (int halving = 0; halving < 54; ++halving) {
      const double middle = (low + high) / 2;
      (last_entry(middle) >= 0 ? high : low) = middle;
    }
    return high;
  }
  double residual(double top) const { return couplings_.back() * last_entry(top); }

 private:
  /// Eliminates xI − T from the bottom up. Negative unless x exceeds every eigenvalue. At the
  /// largest one, the size of the last entry of its unit eigenvector.
  double last_entry(double x) const {
    double pivot = x - diagonal_.back();
    double tail = 1;  // The squared length from the current entry down, over that entry's square.
    double share = 1;
    for (Count i = std::ssize(diagonal_) - 2; i >= 0 && pivot > 0; --i) {
      const double ratio = couplings_[i] / pivot;
      const double below = square(ratio) * tail;
      tail = 1 + below;
      share *= 1 - 1 / tail;
      pivot = x - diagonal_[i] - ratio * couplings_[i];
    }
    return pivot > 0 ? std::sqrt(share) : -1;
  }

  std::vector<double> diagonal_, couplings_;
  double size_ = 0;
};

}  // namespace

double largest_eigenvalue(const SymmetricMap& multiply, Count size, int max_steps) {
  constexpr double tolerance = 1e-8;
  Vector previous = Vector::Zero(size);
  Vector current = scattered_direction(size, 0);
  Vector next(size);
  Tridiagonal tridiagonal;
  double coupling = 0;
  double at_last_doubling = -infinity;
  for (int m = 1, test_at = 1, doubling_at = 32; m <= max_steps; ++m) {
    multiply(as_span(current), as_span(next));
    const double diagonal = current.dot(next);
    next -= diagonal * current + coupling * previous;
    coupling = next.stableNorm();
    if (!next.allFinite()) return infinity;
    tridiagonal.append(diagonal, coupling);

    const double negligible = tolerance * tridiagonal.size();
    if (m >= test_at || m == doubling_at || coupling <= negligible) {
      test_at = m + 1 + m / 4;
      const double top = tridiagonal.top();
      if (tridiagonal.residual(top) <= negligible) return top;
      if (m == doubling_at) {
        // In a dense cluster the residual stays large long after the value has settled. At worst
        // the error falls like 1/m², so it is less than what the last doubling of m gained.
        if (m > 256 && top - at_last_doubling <= negligible / 10) return top;
        at_last_doubling = top;
        doubling_at *= 2;
      }
    }
    previous.swap(current);
    current = next / coupling;
  }
  throw std::runtime_error("the Lanczos iteration for the sharpness did not converge");
}

std::vector<double> leading_direction(const SymmetricMap& multiply, std::span<const double> start,
                                      int steps) {
  Vector next = as_vector(start).normalized();
  Matrix basis(next.size(), steps);
  Matrix images(next.size(), steps);
  Vector image(next.size());
  int m = 0;
  while (m < steps) {
    multiply(as_span(next), as_span(image));
    basis.col(m) = next;
    images.col(m++) = image;
    next = image.stableNormalized();
    for (int twice = 0; twice < 2; ++twice) {
      next -= basis.leftCols(m) * (basis.leftCols(m).transpose() * next);
    }
    if (!(next.norm() > 1e-12)) break;
    next.normalize();
  }
  const Matrix projected = basis.leftCols(m).transpose() * images.leftCols(m);
  next = basis.leftCols(m) * symmetric_spectrum(projected).vectors.col(m - 1);
  return {next.begin(), next.end()};
}

}  // namespace sgdphase
