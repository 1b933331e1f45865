#pragma once

#include "sgdphase/numeric/linear_algebra.hpp"

namespace sgdphase {

/// Whether every eigenvalue is, to rounding: whether bound · I − M has a Cholesky factor.
bool all_below(Matrix symmetric, double bound);

/// λ_max, to the rounding of a full decomposition. For a large matrix it is Lanczos's estimate,
/// which could miss an eigenvalue, and so is taken only if a factorisation finds none above it.
double greatest_eigenvalue(const Matrix& symmetric);

/// The spectral norm, likewise.
double symmetric_norm(const Matrix& symmetric);

}  // namespace sgdphase
