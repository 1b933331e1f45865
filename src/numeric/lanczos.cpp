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

  /// The largest eigenvalue, from above, by Laguerre's iteration.
  double top() const {
    const double rounding = std::numeric_limits<double>::epsilon() * size_;
    double high = 3.001 * size_;
    for (double step = laguerre_step(high); step > 2 * rounding;) {
      const double x = high - (1 - 1e-7) * step + rounding / 2;
      const double next = laguerre_step(x);
      const bool closer = next >= 0 && x < high;
      if (closer) high = x;
      step = closer ? next : step / 2;
    }
    // residual() eliminates from the other end, and so rounds differently.
    for (double more = rounding; more > 0 && more < size_ && last_entry(high) < 0; more *= 2)
      high += more;
    return high;
  }
  double residual(double top) const { return couplings_.back() * last_entry(top); }

 private:
  /// How far x may fall and still exceed every eigenvalue; negative if it does not. The logarithm
  /// of det(xI − T) is summed over the pivots, and differentiated twice in x/size.
  double laguerre_step(double x) const {
    double first = 0, second = 0;         // Σ 1/(x − λ) and Σ 1/(x − λ)²
    double drop = 0, rate = 0, bend = 0;  // What the last pivot p takes from the next; p′/p; p″/p.
    for (std::size_t i = 0; i < diagonal_.size(); ++i) {
      const double pivot = x - diagonal_[i] - drop * size_;
      if (!(pivot > 0)) return -1;
      const double inverse = size_ / pivot;  // In these units nothing overflows.
      bend = drop * inverse * (bend - 2 * square(rate));
      rate = (1 + drop * rate) * inverse;
      first += rate;
      second += square(rate) - bend;
      drop = square(couplings_[i] / size_) * inverse;
    }
    const auto m = static_cast<double>(diagonal_.size());
    return size_ * m / (first + std::sqrt((m - 1) * std::max(m * second - square(first), 0.0)));
  }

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

std::optional<double> lanczos_estimate(const SymmetricMap& multiply, Count size, int max_steps,
                                       double tolerance) {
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
    coupling = next.norm();
    if (!(coupling > 1e-140 && coupling < infinity)) {  // Its squares may not fit.
      if (!next.allFinite()) return infinity;
      coupling = next.stableNorm();
    }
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
  return std::nullopt;
}

double largest_eigenvalue(const SymmetricMap& multiply, Count size, int max_steps,
                          double tolerance) {
  if (const auto top = lanczos_estimate(multiply, size, max_steps, tolerance)) return *top;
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
