#include "sgdphase/problem/input_law.hpp"

#include <algorithm>
#include <array>

namespace sgdphase {
namespace {

/// A table's eigenvalues below this share of the largest are rounding.
constexpr double rank_threshold = 1e-13;

/// The fourth moments take 2 rank⁴ bytes: half a gigabyte here.
constexpr int largest_tabulated_rank = 128;

constexpr Count pairs(Count n) { return n * (n + 1) / 2; }

/// E[U_i U_j U_k U_l] at row pair(i, j) and column pair(k, l).
Matrix mean_outer_product_of_pairs(const RowMatrix& U) {
  constexpr Count chunk = 128;
  const Count rank = U.cols();
  // The order of the four factors does not matter, so only i ≥ j ≥ k ≥ l is summed: a fraction of
  // the work. sums[j] has these at (pair(k, l), i − j).
  std::vector<Matrix> sums;
  for (Count j = 0; j < rank; ++j) sums.emplace_back(Matrix::Zero(pairs(j + 1), rank - j));
  Matrix products;
  for (Count first = 0; first < U.rows(); first += chunk) {
    const Matrix block = U.middleRows(first, std::min(chunk, U.rows() - first));
    products.resize(block.rows(), pairs(rank));
    for (Count j = 0; j < rank; ++j) {
      products.middleCols(pairs(j), j + 1) = block.col(j).asDiagonal() * block.leftCols(j + 1);
      const Matrix with_later = block.col(j).asDiagonal() * block.rightCols(rank - j);
      sums[j].noalias() += products.leftCols(pairs(j + 1)).transpose() * with_later;
    }
  }
  std::vector<std::array<Count, 2>> factors;
  for (Count i = 0; i < rank; ++i) {
    for (Count j = 0; j <= i; ++j) factors.push_back({i, j});
  }
  return Matrix::NullaryExpr(pairs(rank), pairs(rank), [&](Count row, Count column) {
    std::array four{factors[row][0], factors[row][1], factors[column][0], factors[column][1]};
    std::ranges::sort(four);
    const auto [l, k, j, i] = four;
    return sums[j](pairs(k) + l, i - j) / U.rows();
  });
}

}  // namespace

Matrix second_moment(const Eigen::Ref<const RowMatrix>& X) {
  Matrix S = Matrix::Zero(X.cols(), X.cols());
  S.selfadjointView<Eigen::Lower>().rankUpdate(X.transpose(), 1.0 / X.rows());
  return S.selfadjointView<Eigen::Lower>();
}

Spectrum positive_spectrum(const Matrix& S) {
  const Spectrum all = symmetric_spectrum(S);
  const Count rank = (all.values.array() > rank_threshold * all.values.maxCoeff()).count();
  return {all.values.tail(rank), all.vectors.rightCols(rank)};
}

InputLaw::InputLaw(const Data& data) : law_(data.law) {
  law_ == Law::file ? take_table(data) : take_built_in(data);
}

void InputLaw::take_built_in(const Data& data) {
  const auto spectrum = as_vector(data.spectrum);
  const Count rank = (spectrum.array() > 0).count();
  eigenvalues_.resize(rank);
  basis_ = Matrix::Zero(data.dim, rank);
  for (int i = 0, k = 0; i < data.dim; ++i) {
    if (spectrum[i] <= 0) continue;
    eigenvalues_[k] = spectrum[i];
    basis_(i, k++) = 1;
  }
  const double d = data.dim;
  if (law_ == Law::sphere) {
    kappa_ = d / (d + 2);
    largest_square_ = d * spectrum.maxCoeff();
  } else if (law_ == Law::ball) {
    kappa_ = (d + 2) / (d + 4);
    largest_square_ = (d + 2) * spectrum.maxCoeff();
  } else if (law_ == Law::rademacher) {
    excess_ = -2;
    largest_square_ = spectrum.sum();
  }
}

void InputLaw::take_table(const Data& data) {
  const Eigen::Map<const RowMatrix> X(data.inputs.data(), data.samples(), data.dim);
  const Spectrum S = positive_spectrum(second_moment(X));
  eigenvalues_ = S.values;
  basis_ = S.vectors;
  largest_square_ = X.rowwise().squaredNorm().maxCoeff();
  whitened_rows_ = X * Matrix(basis_ * eigenvalues_.cwiseSqrt().cwiseInverse().asDiagonal());
  const Matrix defect = second_moment(whitened_rows_) - Matrix::Identity(rank(), rank());
  const Vector stretch = (eigenvalues_ / eigenvalues_.minCoeff()).cwiseSqrt();
  moment_error_ = (stretch.asDiagonal() * defect).norm();
  if (X.rows() >= pairs(rank()) && rank() <= largest_tabulated_rank) {
    fourth_moments_ = mean_outer_product_of_pairs(whitened_rows_);
  }
}

Matrix InputLaw::noise(const Matrix& Y) const {
  if (law_ != Law::file) {
    Matrix C = (2 * kappa_ - 1) * Y;
    C.diagonal().array() += kappa_ * Y.trace() + excess_ * Y.diagonal().array();
    return C;
  }
  const RowMatrix& U = whitened_rows_;
  if (fourth_moments_.size() == 0) {
    const Vector weights = (U * Y).cwiseProduct(U).rowwise().sum() / U.rows();
    return U.transpose() * weights.asDiagonal() * U - Y;
  }
  Vector packed(pairs(rank()));
  for (int i = 0; i < rank(); ++i) {
    packed.segment(pairs(i), i + 1) = 2 * Y.col(i).head(i + 1);
    packed[pairs(i) + i] = Y(i, i);
  }
  packed = fourth_moments_ * packed;
  Matrix moment(rank(), rank());
  for (int i = 0; i < rank(); ++i) moment.col(i).head(i + 1) = packed.segment(pairs(i), i + 1);
  return Matrix(moment.selfadjointView<Eigen::Upper>()) - Y;
}

}  // namespace sgdphase
