#include "sgdphase/models/linear/expansion.hpp"

#include <boost/math/special_functions/binomial.hpp>

#include <algorithm>
#include <cmath>

namespace sgdphase {
namespace {

using SubsetSums = std::vector<std::vector<Wide>>;

/// At [l][k]: over the ways to remove k of the layers before l, the sum of Π n(what is left)².
template <class Gap>
SubsetSums sums_over_removals(int depth, const Gap& gap_square) {
  SubsetSums sums(depth, std::vector<Wide>(depth, 0));
  for (int l = 0; l < depth; ++l) {
    sums[l][0] = gap_square(0, l);
    for (int last = 0; last < l; ++last) {
      const Wide gap = gap_square(last + 1, l);
      for (int k = 0; k <= last; ++k) sums[l][k + 1] += sums[last][k] * gap;
    }
  }
  return sums;
}

/// Maclaurin's bound on the symmetric sum of order j of n numbers that add up to 1.
Wide symmetric_sum(int n, int j) {
  return boost::math::binomial_coefficient<double>(n, j) / std::pow(n, j);
}

}  // namespace

JacobianExpansion::JacobianExpansion(const Matrix& log_norms) {
  const int L = static_cast<int>(log_norms.rows()) - 1;
  Matrix M = Matrix::Zero(L, L);
  for (int i = 0; i < L; ++i) {
    for (int j = 0; j < i; ++j) {
      M(i, j) = M(j, i) = std::exp(log_norms(0, j) + log_norms(j + 1, i) + log_norms(i + 1, L)) +
                          std::numeric_limits<double>::min();
    }
  }
  orders_.push_back(spectral_norm(M));

  const auto gap = [&](int from, int to) { return std::exp(Wide{2 * log_norms(from, to)}); };
  const SubsetSums below = sums_over_removals(L, gap);
  const SubsetSums above =
      sums_over_removals(L, [&](int from, int to) { return gap(L - to, L - from); });
  for (int j = 2; j < L; ++j) {
    Wide largest = 0;
    Wide sum = 0;
    for (int l = 0; l < L; ++l) {
      Wide C = 0;
      for (int k = 0; k <= j; ++k) C += below[l][k] * above[L - 1 - l][j - k];
      largest = std::max(largest, C);
      sum += C;
    }
    orders_.push_back(std::sqrt(
        std::min(largest * (L - j) * symmetric_sum(L, j), sum * symmetric_sum(L - 1, j))));
  }
}

JacobianExpansion::Change JacobianExpansion::on_ball(double r) const {
  Change change;
  Wide power = 1;
  for (int j = 1; j <= std::ssize(orders_); ++j) {
    power *= r;
    const Wide part = orders_[j - 1] * power;
    change.all += part;
    change.higher += j > 1 ? part : 0;
    change.mean += part / (j + 1);
  }
  return change;
}

}  // namespace sgdphase
