#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "sgdphase/models/linear/point.hpp"

namespace sgdphase {

/// Bounds on products of the layers from `first` up, when those layers together move by at most ρ
/// from w0 (P5). Layer 0 counts only on the range of S.
class LayerProducts {
 public:
  /// W_{to−1} ⋯ W_from, the identity if from = to. Not the whole network, which may well vanish.
  struct Run {
    int from;
    int to;
  };

  LayerProducts(const LinearTask& task, std::span<const double> w0, int first);

  /// Bounds the product of the runs' spectral norms.
  double size(std::initializer_list<Run> runs, double rho) const;
  /// Bounds how far from its value at w0 anything multilinear in the runs can be.
  double drift(std::initializer_list<Run> runs, double rho) const;
  /// Σ_l size(the layers below l, the layers above l)², which bounds the Jacobian's square (P7).
  double jacobian_square(double rho) const;
  /// The sum over pairs of layers that bounds the second term of g (P8, P9).
  double curvature(double rho) const;

  /// False if a run is lost in rounding, so that products of the layers' norms stand in for all.
  bool resolved() const { return resolved_; }

 private:
  int last_end(int from) const { return from == 0 ? depth_ - 1 : depth_; }

  int first_;
  int depth_;
  bool resolved_ = true;
  Matrix log_norm_;  ///< log n(from, to)
  Eigen::ArrayXd kappa_;
};

/// Encloses the gain ‖u‖, where u is the product of all the layers above the first.
class GainBounds {
 public:
  GainBounds(const LinearTask& task, std::span<const double> w0);

  const LayerProducts& products() const { return products_; }
  /// Bounds ‖u − u⁰‖.
  double drift(double rho) const { return products_.drift({{1, shape_.depth}}, rho); }
  double greatest(double rho) const { return at_start_ + drift(rho); }
  double least(double rho) const;

 private:
  /// One layer's constants in P6.
  struct Link {
    double k;
    double m;
  };

  NetworkShape shape_;
  LayerProducts products_;
  double at_start_;
  std::vector<Link> chain_;  ///< From the last layer down; empty unless the products are resolved.
};

}  // namespace sgdphase
