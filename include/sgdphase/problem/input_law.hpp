#pragma once

#include "sgdphase/numeric/linear_algebra.hpp"
#include "sgdphase/problem/setup.hpp"

namespace sgdphase {

/// S = E[XXᵀ] over a table's rows.
Matrix second_moment(const Eigen::Ref<const RowMatrix>& X);

/// The eigenpairs of S, less those that only rounding keeps from 0, as with a repeated column.
Spectrum positive_spectrum(const Matrix& S);

/// The second and fourth moments of the input X, which are all that the linear network sees.
///
/// X = root() U, where U has rank() entries and E[UUᵀ] = I. For α = β − β* and the whitened error
/// y = root()ᵀα, the loss is ‖y‖² and the noise is C = root() noise(yyᵀ) root()ᵀ.
class InputLaw {
 public:
  explicit InputLaw(const Data& data);

  Law law() const { return law_; }
  int dim() const { return static_cast<int>(basis_.rows()); }
  int rank() const { return static_cast<int>(basis_.cols()); }
  /// The positive eigenvalues of S, and their orthonormal eigenvectors as columns.
  const Vector& eigenvalues() const { return eigenvalues_; }
  const Matrix& basis() const { return basis_; }
  Matrix root() const { return basis_ * eigenvalues_.cwiseSqrt().asDiagonal(); }
  /// The paper's K² = sup ‖X‖²; infinite for Gaussian inputs.
  double largest_square() const { return largest_square_; }
  /// A file: the relative error that rounding has left in S, in its worst direction (P11).
  double moment_error() const { return moment_error_; }

  /// E[(UᵀYU) UUᵀ] − Y for symmetric Y: a self-adjoint map that keeps Y ≽ 0.
  Matrix noise(const Matrix& Y) const;

  /// Built-in laws: noise(Y) = κ Tr(Y) I + (2κ − 1) Y + excess · diag(Y).
  double kappa() const { return kappa_; }
  double excess() const { return excess_; }
  /// A file: U for each sample, one a row.
  const RowMatrix& whitened_rows() const { return whitened_rows_; }
  /// A file: E[vvᵀ], where v lists U_i U_j for j ≤ i, row by row. Empty if the samples are fewer
  /// than the entries of v, when summing over them is cheaper, or if it is too large to hold.
  const Matrix& fourth_moments() const { return fourth_moments_; }

 private:
  void take_built_in(const Data& data);
  void take_table(const Data& data);

  Law law_;
  Vector eigenvalues_;
  Matrix basis_;
  double largest_square_ = infinity;
  double moment_error_ = 0;
  double kappa_ = 1;
  double excess_ = 0;
  RowMatrix whitened_rows_;
  Matrix fourth_moments_;
};

}  // namespace sgdphase
