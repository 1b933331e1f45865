#pragma once

#include <optional>
#include <span>

#include "sgdphase/models/linear/cone.hpp"
#include "sgdphase/models/linear/upper_layers.hpp"

namespace sgdphase {

/// Proved bounds on a, b and g over any ball around w0 (P7 to P10), for any law and start.
class LinearBounds {
 public:
  LinearBounds(const LinearTask& task, std::span<const double> w0);

  Constants on_ball(double r) const;

 private:
  /// The points whose first layer has moved by a share of r in `share`, with ‖u‖ in `gain`.
  struct Case {
    Interval share;
    Interval gain;
    double height = infinity;  ///< An upper bound on −a, b or g.
  };

  /// What is known of the points of one case.
  struct Limits {
    double t;      ///< ‖W_0 − W_0⁰‖_F ≤ t
    double rho;    ///< The upper layers have moved by at most ρ.
    Interval s;    ///< ‖u‖
    double delta;  ///< ‖β − β⁰‖ ≤ δ
  };

  /// The forms of −a, b and g's first term where T is `size` times a fixed matrix of norm 1.
  struct Forms {
    Forms(const InputLaw& law, const Matrix& T, const Vector& y0);
    double size;
    ConeMaximum minus_a, b, g;
  };

  /// The spectrum of Θ(w0) on the range of S, and the forms of T(w0).
  struct AtStart {
    Interval singular_values;  ///< Of the Jacobian.
    Forms forms;
  };

  LinearBounds(const LinearTask& task, std::span<const double> w0, const LinearPoint& start);

  double refine(Ratio ratio, double r) const;
  double height(Ratio ratio, const Case& part, double r) const;
  double least_a(const Limits& limits) const;
  double greatest_b(const Limits& limits) const;
  double greatest_g(const Limits& limits) const;
  double upper_jacobian_square(double rho) const;
  double jacobian_drift(const Limits& limits) const;

  int depth_;
  UpperLayers upper_;
  Interval lambda_;                  ///< The positive eigenvalues of S.
  Forms isotropic_;                  ///< Of T = Λ, that is Θ = I.
  std::optional<AtStart> at_start_;  ///< Absent if W_0⁰ = 0, when it adds nothing.
  double noise_norm_;                ///< c ≥ ‖C‖/f
  double first_spectral_;            ///< ‖W_0⁰‖
  double first_frobenius_;           ///< ‖W_0⁰‖_F
  double pull_;                      ///< ‖Sα⁰‖
  double error_rounding_;            ///< Of α⁰.
};

}  // namespace sgdphase
