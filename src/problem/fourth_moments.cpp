#include "sgdphase/problem/fourth_moments.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "sgdphase/numeric/dense_product.hpp"

namespace sgdphase {

// The order of the four factors does not matter, so little more than i ≥ j ≥ k ≥ l is summed: a
// sixth of the matrix. The pairs (k, l) go in bands, each against all (i, j) from its least k on.
Matrix fourth_moments_of(const RowMatrix& U) {
  constexpr Count chunk = 64;
  constexpr Count band = 32;
  const Count rank = U.cols();
  const Count pairs = pair_count(rank);
  std::vector<std::array<Count, 2>> factors;
  for (Count i = 0; i < rank; ++i) {
    for (Count j = 0; j <= i; ++j) factors.push_back({i, j});
  }
  // The pairs (i, j) are listed from the largest j down, so those from any j on come first.
  const auto from = [rank](Count j) { return pair_count(rank - j); };
  std::vector<Matrix> sums;
  for (Count first = 0; first < pairs; first += band) {
    sums.emplace_back(Matrix::Zero(std::min(band, pairs - first), from(factors[first][0])));
  }
  Matrix block, upper, lower;
  for (Count first = 0; first < U.rows(); first += chunk) {
    block = U.middleRows(first, std::min(chunk, U.rows() - first));
    upper.resize(block.rows(), pairs);
    for (const auto [i, j] : factors) {
      upper.col(from(j + 1) + i - j) = block.col(i).cwiseProduct(block.col(j));
    }
    for (Count pair = 0; Matrix & sum : sums) {
      lower.resize(block.rows(), sum.rows());
      for (auto column : lower.colwise()) {
        const auto [k, l] = factors[pair++];
        column = block.col(k).cwiseProduct(block.col(l));
      }
      add_product(sum, lower.transpose(), upper.leftCols(sum.cols()));
    }
  }
  return Matrix::NullaryExpr(pairs, pairs, [&](Count row, Count column) {
    std::array four{factors[row][0], factors[row][1], factors[column][0], factors[column][1]};
    std::ranges::sort(four);
    const auto [l, k, j, i] = four;
    const Count pair = pair_count(k) + l;
    return sums[pair / band](pair % band, from(j + 1) + i - j) / U.rows();
  });
}

Matrix weighted_second_moment(const Matrix& fourth_moments, const Matrix& Y) {
  const Count rank = Y.rows();
  Vector packed(pair_count(rank));
  for (Count i = 0; i < rank; ++i) {
    packed.segment(pair_count(i), i + 1) = 2 * Y.col(i).head(i + 1);
    packed[pair_count(i) + i] = Y(i, i);
  }
  packed = fourth_moments.selfadjointView<Eigen::Lower>() * packed;
  Matrix moment(rank, rank);
  for (Count i = 0; i < rank; ++i) moment.col(i).head(i + 1) = packed.segment(pair_count(i), i + 1);
  return moment.selfadjointView<Eigen::Upper>();
}

}  // namespace sgdphase
