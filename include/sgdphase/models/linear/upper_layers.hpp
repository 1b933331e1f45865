#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "sgdphase/models/linear/point.hpp"

namespace sgdphase {

/// Bounds on products of the layers above the first, when those layers together move by at most ρ
/// from w0.
class UpperLayers {
 public:
  /// W_{to−1} ⋯ W_from, the identity if from = to.
  struct Run {
    int from;
    int to;
  };

  UpperLayers(const LinearTask& task, std::span<const double> w0);

  /// An upper bound on the product of the runs' spectral norms (P5).
  double product(std::initializer_list<Run> runs, double rho) const;
  /// An upper bound on ‖u − u⁰‖, where u is the product of all the upper layers (P5).
  double drift(double rho) const;
  /// Encloses ‖u‖ (P5, P6).
  Interval gain(double rho) const;

 private:
  /// One layer's part in the chain of P6.
  struct Link {
    double k;
    double m;
  };

  /// Fills log_norm_; false if it had to fall back on products of the layers' norms.
  bool measure_runs(const LinearTask& task, std::span<const double> w0);
  double least_share_of_gain(double rho) const;

  int depth_;
  double gain_ = 0;          ///< ‖u⁰‖
  Matrix log_norm_;          ///< log n(from, to)
  Eigen::ArrayXd kappa_;     ///< By layer; 0 for the first.
  std::vector<Link> chain_;  ///< From the last layer down; empty if u⁰ is lost in rounding.
  bool scalar_;              ///< Width 1, where no layer can turn.
};

}  // namespace sgdphase
