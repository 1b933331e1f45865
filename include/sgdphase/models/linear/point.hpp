#pragma once

#include <span>
#include <vector>

#include "sgdphase/models/network.hpp"
#include "sgdphase/problem/input_law.hpp"
#include "sgdphase/theory/landscape.hpp"

// Statements P1, P2, ... and the notation are those of docs/proofs-linear.md, except that layers
// are numbered from 0 here.

namespace sgdphase {

/// A linear network and what it should learn.
struct LinearTask {
  LinearTask(const InputLaw& inputs, std::span<const double> beta_star, NetworkShape layers)
      : law(inputs),
        shape(layers),
        root(law.root()),
        target(root.transpose() * as_vector(beta_star)) {}

  Eigen::Map<const RowMatrix> layer(std::span<const double> w, int l) const {
    return {&w[shape.offset(l)], shape.rows(l), shape.columns(l)};
  }
  Eigen::Map<RowMatrix> writable_layer(std::span<double> w, int l) const {
    return {&w[shape.offset(l)], shape.rows(l), shape.columns(l)};
  }
  /// u_l = (W_L ⋯ W_{l+1})ᵀ for every layer.
  std::vector<Vector> backward_vectors(std::span<const double> w) const;

  const InputLaw& law;
  NetworkShape shape;
  Matrix root;    ///< R, with S = RRᵀ.
  Vector target;  ///< Rᵀβ*.
};

/// The linear network at one w, which must outlive it. Nothing here is larger than a layer.
class LinearPoint {
 public:
  LinearPoint(const LinearTask& task, std::span<const double> w);

  /// y = Rᵀ(β − β*), so that f = ‖y‖².
  const Vector& error() const { return y_; }
  /// T = RᵀΘR.
  const Matrix& kernel() const { return T_; }
  /// The Q for which yᵀQy/‖y‖² is a, b or the first term of g (P1).
  Matrix form(Ratio ratio) const;
  /// The symmetric Y for which yᵀ noise(Y) y/‖y‖² is the second term of g (P1).
  Matrix curvature() const { return curvature(pair_sums()); }

  /// a, b or g (P1), with its gradient.
  double evaluate(Ratio ratio, std::span<double> gradient) const;
  /// image = Hf · direction.
  void multiply_hessian(std::span<const double> direction, std::span<double> image) const;

 private:
  Eigen::Map<const RowMatrix> W(int l) const { return task_.layer(w_, l); }
  /// H_l = Σ_{j<l} W_{l−1} ⋯ W_{j+1} u_j (K_j y)ᵀ
  std::vector<Matrix> pair_sums() const;
  Matrix curvature(const std::vector<Matrix>& H) const;

  const LinearTask& task_;
  std::span<const double> w_;
  std::vector<Vector> u_;
  std::vector<Matrix> Z_;  ///< Z_l = W_{l−1} ⋯ W_0 R
  std::vector<Matrix> K_;  ///< K_l = Z_lᵀZ_l
  Matrix T_;
  Vector y_;
};

}  // namespace sgdphase
