#pragma once

#include <memory>
#include <span>

#include "sgdphase/models/linear/start_bounds.hpp"

namespace sgdphase {

/// Proved bounds over any ball around w0, for any law and start: the better of those from the first
/// layer (P7, P8, P10) and those around the start.
class LinearBounds {
 public:
  LinearBounds(const LinearTask& task, std::span<const double> w0);

  Constants on_ball(double r) const;
  Refinements refinements(double r) const;

 private:
  /// The points whose first layer has moved by a share of r in `share`, with ‖u‖ between the gains.
  struct Case {
    Interval share;
    Wide least_gain = 0;
    Wide gain = infinity;
    double height = infinity;  ///< An upper bound on −a, b or g.
  };

  LinearBounds(const LinearTask& task, std::span<const double> w0, const LinearPoint& start,
               const RunNorms& norms);

  double refine(Ratio ratio, double r, double rival) const;
  double height(Ratio ratio, const Case& part, double r) const;
  /// δ ≥ ‖α − α⁰‖
  Wide reach(Wide gain, double t, double rho) const;
  CurvatureBounds curvature(double r) const;
  KernelBounds isotropic_kernel(double r) const;

  const InputLaw& law_;
  double margin_;  ///< The share of itself by which each bound moves outwards (P11).
  GainBounds gain_;
  Interval lambda_;  ///< The positive eigenvalues of S.
  /// The forms of −a/4, b and g's first term over 4, for Θ = I and S/λ_max.
  ConeMaximum minus_a_, b_, g_;
  double second_moment_ = not_a_number;  ///< The largest a/4 + b, likewise.
  double first_layer_;                   ///< Its Frobenius norm at w0.
  double distance_;                      ///< ‖α⁰‖
  ErrorAtStart error_{};
  bool isotropic_;                               ///< Θ⁰ = ‖u‖²I, so P7 is sharp.
  std::unique_ptr<const StartBounds> at_start_;  ///< Absent then.
};

}  // namespace sgdphase
