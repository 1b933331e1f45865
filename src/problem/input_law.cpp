#include "sgdphase/problem/input_law.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace sgdphase {
namespace {

/// A table's eigenvalues below this share of the largest are rounding.
constexpr double rank_threshold = 1e-13;

constexpr Count pairs(Count n) { return n * (n + 1) / 2; }

/// Forming the fourth moments costs rank²/48 passes over the rows, and they take 2 rank⁴ bytes. At
/// a small rank the search of one ball repays that. At a larger one only paths can, whose noise
/// costs rank⁴/4 from the moments and 2 · rank a row otherwise.
bool fourth_moments_pay(Count rows, Count rank) {
  if (rank <= 48) return rows >= pairs(rank);
  return rank <= 128 && 8 * rows >= rank * rank * rank;
}

/// Whether the columns of U = X · whitening span those of X, to the rounding of X's entries.
bool spans(const RowMatrix& U, const Matrix& basis, const Eigen::Ref<const RowMatrix>& X) {
  if (U.cols() == std::min(X.rows(), X.cols())) return true;
  RowMatrix rest = X - (X * basis) * basis.transpose();
  // The basis is itself rounded, which leaves in `rest` some of what U does span.
  for (int pass = 0; pass < 3; ++pass) rest -= U * Matrix(U.transpose() * rest / U.rows());
  const double rounding = std::numeric_limits<double>::epsilon() * (1 + std::sqrt(U.cols()));
  return rest.stableNorm() <= rounding * X.stableNorm();
}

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

Spectrum input_spectrum(const Eigen::Ref<const RowMatrix>& X) {
  const Spectrum all = gram_spectrum(X);
  const Count rank = (all.values.array() > rank_threshold * all.values.maxCoeff()).count();
  return {all.values.tail(rank) / X.rows(), all.vectors.rightCols(rank)};
}

Matrix FactoredMatrix::dense() const {
  const Matrix half = left * right.transpose() / 2;
  Matrix Y = half + half.transpose();
  Y.diagonal() += diagonal;
  return Y;
}

Vector FactoredMatrix::times(const Vector& y) const {
  return diagonal.cwiseProduct(y) +
         (left * (right.transpose() * y) + right * (left.transpose() * y)) / 2;
}

InputLaw::InputLaw(const Data& data)
    : law_(data.law), least_loss_(square(data.noise) + data.misfit) {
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
  const Spectrum S = input_spectrum(X);
  eigenvalues_ = S.values;
  basis_ = S.vectors;
  largest_square_ = X.rowwise().squaredNorm().maxCoeff();
  whitened_rows_ = X * Matrix(basis_ * eigenvalues_.cwiseSqrt().cwiseInverse().asDiagonal());
  complete_ = spans(whitened_rows_, basis_, X);
  const Matrix defect =
      whitened_rows_.transpose() * whitened_rows_ / X.rows() - Matrix::Identity(rank(), rank());
  const Vector stretch = (eigenvalues_ / eigenvalues_.minCoeff()).cwiseSqrt();
  moment_error_ = (stretch.asDiagonal() * defect).norm();
  if (fourth_moments_pay(X.rows(), rank())) {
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

bool InputLaw::dense_pays(Count columns) const {
  return law_ == Law::file && (fourth_moments_.size() > 0 || columns > rank());
}

Vector InputLaw::noise_times(const FactoredMatrix& Y, const Vector& y) const {
  if (dense_pays(Y.left.cols())) return noise(Y.dense()) * y;
  if (law_ != Law::file) {
    const Vector diagonal = Y.diagonal + Y.left.cwiseProduct(Y.right).rowwise().sum();
    return (2 * kappa_ - 1) * Y.times(y) + kappa_ * diagonal.sum() * y +
           excess_ * diagonal.cwiseProduct(y);
  }
  const RowMatrix& U = whitened_rows_;
  Vector weights = Matrix(U * Y.left).cwiseProduct(Matrix(U * Y.right)).rowwise().sum();
  for (Count i = 0; i < U.rows(); ++i) {
    weights[i] = (weights[i] + U.row(i).cwiseAbs2().dot(Y.diagonal)) * U.row(i).dot(y);
  }
  return U.transpose() * weights / U.rows() - Y.times(y);
}

Matrix InputLaw::covariance_times(const Vector& y, const Matrix& Z) const {
  if (dense_pays(Z.cols())) return noise(y * y.transpose()) * Z;
  const Matrix along = y * (Z.transpose() * y).transpose();
  if (law_ != Law::file) {
    const Vector diagonal = kappa_ * y.squaredNorm() + excess_ * y.array().square();
    return diagonal.asDiagonal() * Z + (2 * kappa_ - 1) * along;
  }
  const RowMatrix& U = whitened_rows_;
  const Vector weights = (U * y).cwiseAbs2() / U.rows();
  return U.transpose() * Matrix(weights.asDiagonal() * Matrix(U * Z)) - along;
}

double InputLaw::noise_cost(Count columns) const {
  if (law_ != Law::file) return 2.0 * rank() * columns;
  if (fourth_moments_.size() > 0) return fourth_moments_.size();
  return 2.0 * whitened_rows_.size() * std::min<Count>(columns + 2, rank());
}

double InputLaw::noise_norm() const {
  return law_ == Law::file ? infinity : kappa_ + std::max(2 * kappa_ - 1, 0.0);
}

}  // namespace sgdphase
