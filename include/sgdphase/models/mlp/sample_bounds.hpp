#pragma once

#include <span>
#include <vector>

#include "sgdphase/models/network.hpp"
#include "sgdphase/numeric/linear_algebra.hpp"

// The notation and the numbered statements are those of docs/proofs-tanh.md.

namespace sgdphase::tanh_proof {

/// The relative margin that covers rounding (T10).
inline constexpr double margin = 1e-11;

/// One layer at w0. The matrices of signals hold one sample a column.
struct CentreLayer {
  Matrix weights;    ///< W⁰
  double norm = 0;   ///< ‖W⁰‖
  double least = 0;  ///< The least entry of W⁰.
  Vector row_norms;
  Matrix input;     ///< h⁰ of the layer below.
  Matrix output;    ///< z⁰
  Matrix backward;  ///< u⁰
};
using Centre = std::vector<CentreLayer>;

Centre centre_of(const NetworkShape& shape, std::span<const double> w0, const Data& data);

/// Bounds on the whole ball, one entry a sample. The gradient of a sample's prediction has the part
/// u_1 xᵀ in the first layer and the part R in all the rest.
struct SampleBounds {
  Eigen::ArrayXd u_least;      ///< m ≤ |u_1|
  Eigen::ArrayXd u_most;       ///< ū ≥ |u_1|
  Eigen::ArrayXd u_change;     ///< μ ≥ |u_1 − u_1⁰|
  Eigen::ArrayXd rest_most;    ///< R̄ ≥ |R|
  Eigen::ArrayXd rest_change;  ///< ν ≥ |R − R⁰|
  Eigen::ArrayXd hessian;      ///< M ≥ ‖∇²y‖
};

/// T2 to T6. More cases, into which the layers' shares of r² are split, give tighter bounds.
SampleBounds bound_samples(const Centre& centre, double r, double max_cases);

}  // namespace sgdphase::tanh_proof
