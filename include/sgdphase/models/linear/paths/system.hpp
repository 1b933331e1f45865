#pragma once

#include <vector>

#include "sgdphase/models/network.hpp"

namespace sgdphase {

class InputLaw;

/// The input law as the path kernels need it, in the eigenbasis of S and on its range. The
/// whitened input U and the error y = S^(1/2) α are as in InputLaw.
struct WhitenedInputs {
  Law law = Law::sphere;
  int full_dim = 0;
  std::vector<double> eigenvalues;
  double kappa = 1;
  std::span<const double> rows;            ///< A file: U for each sample.
  std::span<const double> fourth_moments;  ///< As InputLaw's.
  /// The largest Tr(Λ C)/f and Tr(Λ² C)/f over y, for the whitened C and Λ = S/λ_max.
  double first_noise_moment = 0;
  double second_noise_moment = 0;

  int rank() const { return static_cast<int>(eigenvalues.size()); }
};

/// The law must outlive the result.
WhitenedInputs whiten(const InputLaw& law);

/// The linear network at one site, with the columns of W_1 and β* in the basis of `inputs`. The
/// rest of W_1 never moves.
struct LinearSystem {
  const WhitenedInputs* inputs = nullptr;
  NetworkShape shape;
  std::vector<double> start;
  std::vector<double> target;  ///< β*
  /// The largest eigenvalue of the part of Θ(w0) that a Tangent leaves out.
  double unmodelled = 0;
  bool constant_start = false;
};

}  // namespace sgdphase
