#pragma once

#include <Eigen/Core>

// Products Π (1 + x_l a_l)^(e_l) over the a ≥ 0 with ‖a‖ ≤ 1: layers that share one budget (P4).

namespace sgdphase {

/// An upper bound on the product's logarithm, where e_l x_l ≥ 0 and x_l > −1.
double log_growth(const Eigen::ArrayXd& e, const Eigen::ArrayXd& x);

/// A lower bound on Π (1 − x_l a_l).
double least_remainder(const Eigen::ArrayXd& x);

/// log_growth where every layer has the power `most`, but one or two that have the power `few`.
class GrowthBut {
 public:
  GrowthBut(Eigen::ArrayXd x, int most, int few);

  /// i and j may be the same layer.
  double operator()(Eigen::Index i, Eigen::Index j) const {
    return savings_.size() == 0 ? alone(i, j) : all_ - savings_[i] - (i == j ? 0 : savings_[j]);
  }

 private:
  double alone(Eigen::Index i, Eigen::Index j) const;

  Eigen::ArrayXd x_;
  int most_;
  int few_;
  double all_ = 0;
  Eigen::ArrayXd savings_;  ///< Empty if the layers are few, when each product has its own μ.
};

}  // namespace sgdphase
