#pragma once

#include "sgdphase/models/linear/cone.hpp"
#include "sgdphase/models/linear/point.hpp"
#include "sgdphase/numeric/dense_product.hpp"

namespace sgdphase {

/// The eigenvectors of the kernel T⁰, in which z = y/√(unit · τ) is the whitened error (P13).
struct KernelFrame {
  KernelFrame(const InputLaw& inputs, const LinearPoint& start);

  /// VᵀYV
  Matrix into(const Matrix& Y) const { return product(V.transpose(), product(Y, V)); }
  /// VYVᵀ
  Matrix out_of(const Matrix& Y) const { return product(product(V, Y), V.transpose()); }
  /// 𝒩(Y), with both in this frame.
  Matrix noise(const Matrix& Y) const { return into(law.noise(out_of(Y))); }
  /// ⟦𝒩(Y)⟧ as a function of |z − z⁰|, for Y outside this frame.
  ConeMaximum noise_cone(const Matrix& Y) const {
    return {into(law.noise(Y)), Y.stableNorm(), tau, y0};
  }

  const InputLaw& law;
  double unit;   ///< The largest eigenvalue.
  Matrix V;      ///< The eigenvectors.
  Vector tau;    ///< The eigenvalues over `unit`, raised by their rounding.
  double slack;  ///< The share of itself by which a τ may be too large.
  Vector y0;     ///< The error at w0, over √unit.
};

}  // namespace sgdphase
