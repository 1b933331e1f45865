#pragma once

#include <optional>
#include <span>

#include "sgdphase/models/linear/cone.hpp"
#include "sgdphase/models/linear/products.hpp"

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

  /// The forms of −a/4, b and g's first term over 4, for the kernel T/size.
  struct Forms {
    Forms(const InputLaw& law, const Matrix& T, const Vector& y0);
    double size;
    ConeMaximum minus_a, b, g;
  };

  /// What P9 needs of w0.
  struct AtStart {
    LayerProducts products;
    Interval singular_values;  ///< Of the Jacobian, on the range of S.
    Forms forms;
    ConeMaximum second_term;  ///< Of g.
  };

  LinearBounds(const LinearTask& task, std::span<const double> w0, const LinearPoint& start);

  double refine(Ratio ratio, double r) const;
  double height(Ratio ratio, const Case& part, double r) const;
  Constants near_start(double r) const;

  int depth_;
  double margin_;  ///< The share of itself by which each bound moves outwards (P11).
  GainBounds gain_;
  Interval lambda_;                  ///< The positive eigenvalues of S.
  Forms isotropic_;                  ///< Of T = Λ, that is Θ = I.
  std::optional<AtStart> at_start_;  ///< Absent if the first layer starts at 0, when P7 is sharper.
  double noise_norm_;                ///< c ≥ ‖C‖/f
  double first_layer_;               ///< Its Frobenius norm at w0.
  double pull_;                      ///< ‖Sα⁰‖
  double error_rounding_;            ///< Of α⁰.
};

}  // namespace sgdphase
