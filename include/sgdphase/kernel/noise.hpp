#pragma once

#include "sgdphase/simd/singles.hpp"

namespace sgdphase {

/// The covariance C(y) of the noise on the residuals, at the two points of a step.
template <class T>
class Noise {
 public:
  virtual ~Noise() = default;
  virtual int normal_count() const = 0;
  /// Fixes the residuals, with ‖y‖², at stage 0 or 1; they must stay as they are until the step
  /// ends.
  virtual void set(int stage, const T* y, const T& loss) = 0;
  /// pᵀ C p at that stage.
  virtual T variance(int stage, const T* p) const = 0;
  /// Tr(W C_0) for a diagonal W, which must be the same at every call.
  virtual T trace(const double* weights) const = 0;
  /// yᵀ C_0 y / ‖y‖² for the y of stage 0, given as a unit vector.
  virtual T radial_variance(const T* direction) const { return variance(0, direction); }
  /// From standard normals z, a normal vector with covariance C_0.
  virtual void draw(const SingleOf<T>* z, T* out) = 0;
  /// The same with covariance 2 C_1 − s² C_0, whose negative part, if any, is dropped.
  virtual void draw_extrapolated(const T& s, const SingleOf<T>* z, T* out) = 0;
};

}  // namespace sgdphase
