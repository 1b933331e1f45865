#pragma once

#include "sgdphase/numeric/linear_algebra.hpp"

namespace sgdphase {

/// Bounds yᵀQy/‖y‖² from above over the errors y = Λ^½x with ‖x − x0‖ ≤ δ (P3). A small ball
/// reaches only the directions of a cone around x0, and misses Q's largest eigenvalue.
class ConeMaximum {
 public:
  /// `scale` is the size of any terms that cancelled in Q, which adds to its rounding error.
  ConeMaximum(Matrix Q, double scale, Vector lambda, Vector y0);

  double operator()(double delta) const;

 private:
  /// For one unit y: yᵀQy, and the squares of x's part along x0 and of all of x.
  struct Direction {
    double value = 0;
    double along = 0;
    double length = 0;
  };
  Direction direction(const Vector& y) const;
  double rounding(double mu) const;

  Matrix Q_;
  bool diagonal_;
  double scale_;  ///< The size of the terms, times the number that a sum has.
  Vector inverse_lambda_;
  Vector axis_;      ///< Λ^−½ x0/‖x0‖, so that axis·y is x's part along x0.
  double distance_;  ///< ‖x0‖
  double everywhere_;
  Direction top_;
  Direction centre_;
};

}  // namespace sgdphase
