#pragma once

#include "sgdphase/models/linear/paths/system.hpp"
#include "sgdphase/simd/lanewise.hpp"

namespace sgdphase {

/// The whitened noise covariance C(y) = E[(y·U)² UUᵀ] − yyᵀ at the two points of a step.
template <class T>
class Noise {
 public:
  virtual ~Noise() = default;
  /// Fixes the error at stage 0 or 1; `y` must stay as it is until the step ends.
  virtual void set(int stage, const T* y, const T& loss) = 0;
  /// pᵀ C p at that stage.
  virtual T variance(int stage, const T* p) const = 0;
  /// Tr(W C_0) for a diagonal W.
  virtual T trace(const double* weights) const = 0;
  /// From standard normals z, a normal vector with covariance C_0.
  virtual void draw(const T* z, T* out) = 0;
  /// The same with covariance 2 C_1 − s² C_0, whose negative part, if any, is dropped.
  virtual void draw_extrapolated(const T& s, const T* z, T* out) = 0;
};

}  // namespace sgdphase
