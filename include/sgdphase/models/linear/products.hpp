#pragma once

#include <initializer_list>
#include <limits>
#include <span>
#include <vector>

#include "sgdphase/models/linear/point.hpp"

namespace sgdphase {

/// A bound multiplies up to a dozen doubles. In this type no partial product underflows (P11).
using Wide = long double;
static_assert(std::numeric_limits<Wide>::max_exponent10 > 4000);

/// The spectral norms at w0 of the runs W_{to−1} ⋯ W_from. Layer 0 counts only on the range of S.
struct RunNorms {
  RunNorms(const LinearTask& task, std::span<const double> w0);

  Matrix exact;       ///< Their logarithms at (from, to), for from ≥ resolved_from.
  Matrix factorwise;  ///< Those of the products of the layers' norms.
  int resolved_from;  ///< Some run from the layer below this one is lost in rounding.
};

/// Bounds on products of the layers from `first` up, when those layers together move by at most ρ
/// from w0 (P5).
class LayerProducts {
 public:
  /// W_{to−1} ⋯ W_from, the identity if from = to. Not the whole network, which may well vanish.
  struct Run {
    int from;
    int to;
  };

  LayerProducts(const RunNorms& norms, int first);

  /// log n(from, to)
  const Matrix& log_norms() const { return log_norm_; }
  /// Bounds the product of the runs' spectral norms.
  Wide size(std::initializer_list<Run> runs, double rho) const;
  /// Bounds how far from its value at w0 anything multilinear in the runs can be.
  Wide drift(std::initializer_list<Run> runs, double rho) const;
  /// Σ_l size(the layers below l, the layers above l)², which bounds the Jacobian's square (P7).
  Wide jacobian_square(double rho) const;
  /// The same sum of drift², which bounds the square of the Jacobian's change (P9).
  Wide jacobian_drift_square(double rho) const;
  /// The sum over pairs of layers that bounds the second term of g (P8, P9).
  Wide curvature(double rho) const;
  /// ‖M̄‖, which bounds the second derivative of the product (P15).
  Wide second_derivative(double rho) const;

  /// False if a run is lost in rounding, so that products of the layers' norms stand in for all.
  bool resolved() const { return resolved_; }

 private:
  Eigen::ArrayXd moves(double rho) const { return rho * kappa_.tail(depth_ - first_); }
  /// log n of the layers below l times those above it, for each l of the family.
  Eigen::ArrayXd log_blocks() const;

  int first_;
  int depth_;
  bool resolved_;
  Matrix log_norm_;
  Eigen::ArrayXd kappa_;
};

/// Encloses the gain ‖u‖, where u is the product of all the layers above the first.
class GainBounds {
 public:
  GainBounds(const LinearTask& task, std::span<const double> w0, const RunNorms& norms);

  const LayerProducts& products() const { return products_; }
  Wide at_start() const { return at_start_; }
  /// Bounds ‖u − u⁰‖.
  Wide drift(double rho) const { return products_.drift({{1, shape_.depth}}, rho); }
  Wide greatest(double rho) const { return at_start_ + drift(rho); }
  Wide least(double rho) const;

 private:
  /// One layer's constants in P6.
  struct Link {
    double k;
    double m;
  };

  NetworkShape shape_;
  LayerProducts products_;
  Wide at_start_ = 1;
  std::vector<Link> chain_;  ///< From the last layer down; empty unless the products are resolved.
};

}  // namespace sgdphase
