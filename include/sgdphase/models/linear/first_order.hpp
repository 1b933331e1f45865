#pragma once

#include <span>
#include <vector>

#include "sgdphase/models/linear/kernel_frame.hpp"

namespace sgdphase {

/// Bounds the first-order change of a form in the kernel, per unit of distance (P13).
struct Slope {
  double all = infinity;     ///< ν
  double along = infinity;   ///< ν∥: for moves in the row space of J⁰.
  double across = infinity;  ///< ν⊥
  double share = 0;          ///< The change is ν times (share · the form's value + shift).
  double shift = 1;

  /// F, for moves of at most r whose part in the row space has a length in `t`.
  double change(double form, double r, Interval t) const;
};

/// 𝐆(Y), the gradient at w0 of ⟨Y, Θ⟩ in whitened coordinates, by way of rank × rank matrices.
class KernelGradient {
 public:
  KernelGradient(const LinearTask& task, std::span<const double> w0, const KernelFrame& frame);

  /// Of a, b or the first term of g, each over its factor 4 and its power of the frame's unit.
  Slope slope(Ratio ratio) const;
  /// Of a, as a share of 2 − 1/ω, where ω is a over its least value at w0. This is sharper where a
  /// is least. It is missing at a large rank.
  Slope tilted_slope() const;
  /// ‖P_l‖ for whitened inputs.
  double input_norm(int l) const { return layers_[l].P_norm; }
  /// |P_iᵀQ_ij u_j| at (i, j), for j < i.
  Matrix pair_lengths() const;

 private:
  /// Block k of 𝐆(Y) is 2u(Bτ)ᵀ + 2FYPᵀ, where τ_l = ⟨K_l, Y⟩.
  struct Layer {
    double u2;      ///< |u|²
    Matrix K;       ///< PᵀP
    Matrix A;       ///< FᵀF
    Vector Fu;      ///< Fᵀu
    Matrix PB;      ///< PᵀB, with a column for every layer.
    double P_norm;  ///< ‖P‖
    double F_norm;  ///< ‖F‖
  };

  Vector traces(const Matrix& Y) const;
  /// 𝐆ᵀ𝐆(Y)
  Matrix gram_times(const Matrix& Y) const;
  /// J⁰𝐆(Y)
  Vector row_part(const Matrix& Y) const;
  /// The Y whose 𝐆 is the gradient of b or g, given C = 𝒩(yyᵀ). The map is self-adjoint.
  Matrix weighted(Ratio ratio, const Matrix& C) const;
  bool orthonormal() const { return frame_.slack <= 1e-4; }  ///< The whitened rows of J⁰.
  /// Of ⟨φ(zzᵀ), Θ⟩ over unit z, given the matrix of φ.
  Slope exact_slope(const Matrix& phi) const;
  Slope noise_slope(Ratio ratio) const;
  Slope termwise_slope(Ratio ratio) const;

  const KernelFrame& frame_;
  std::vector<Layer> layers_;
  Matrix BB_;  ///< Σ |u|² BᵀB
};

}  // namespace sgdphase
