#include "sgdphase/numeric/extreme_eigenvalues.hpp"

#include <Eigen/Cholesky>

#include <algorithm>

#include "sgdphase/numeric/dense_product.hpp"
#include "sgdphase/numeric/lanczos.hpp"

namespace sgdphase {
namespace {

std::optional<double> confirmed_top(const Matrix& symmetric) {
  const Count n = symmetric.rows();
  constexpr Count least_size = 128;
  if (n < least_size || symmetric.isDiagonal(0)) return std::nullopt;
  const auto multiply = [&](std::span<const double> x, std::span<double> image) {
    Eigen::Map<Vector>(image.data(), n).noalias() =
        symmetric.selfadjointView<Eigen::Lower>() * as_vector(x);
  };
  // More steps would cost as much as the decomposition.
  const auto estimate = lanczos_estimate(multiply, n, static_cast<int>(n / 2));
  if (!estimate) return std::nullopt;
  // The factorisation needs room for its own rounding.
  const double bound = *estimate + 4e-15 * symmetric.norm();
  return all_below(symmetric, bound) ? std::optional(bound) : std::nullopt;
}

}  // namespace

bool all_below(Matrix symmetric, double bound) {
  constexpr Count block = 64;
  symmetric *= -1;
  symmetric.diagonal().array() += bound;
  const Count n = symmetric.rows();
  for (Count first = 0; first < n; first += block) {
    const Count size = std::min(block, n - first);
    auto panel = symmetric.block(first, first, n - first, size);
    const auto done = symmetric.bottomLeftCorner(n - first, first);
    add_product(panel, done, Matrix(-done.topRows(size).transpose()));
    const Eigen::LLT<Matrix> corner(panel.topRows(size));
    if (corner.info() != Eigen::Success || !corner.matrixLLT().diagonal().allFinite()) return false;
    corner.matrixU().solveInPlace<Eigen::OnTheRight>(panel.bottomRows(n - first - size));
  }
  return true;
}

double greatest_eigenvalue(const Matrix& symmetric) {
  if (const auto top = confirmed_top(symmetric)) return *top;
  return symmetric_eigenvalues(symmetric).maxCoeff();
}

double symmetric_norm(const Matrix& symmetric) {
  const auto top = confirmed_top(symmetric);
  if (top && all_below(-symmetric, *top)) return *top;
  return symmetric_eigenvalues(symmetric).cwiseAbs().maxCoeff();
}

}  // namespace sgdphase
