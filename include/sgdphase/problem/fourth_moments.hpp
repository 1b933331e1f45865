#pragma once

#include "sgdphase/numeric/basics.hpp"
#include "sgdphase/numeric/linear_algebra.hpp"

namespace sgdphase {

/// The pairs j ≤ i below n.
constexpr Count pair_count(Count n) { return n * (n + 1) / 2; }

/// E[vvᵀ] over the rows U, where v lists U_i U_j for j ≤ i, row by row.
Matrix fourth_moments_of(const RowMatrix& U);

/// E[(UᵀYU) UUᵀ] for symmetric Y.
Matrix weighted_second_moment(const Matrix& fourth_moments, const Matrix& Y);

}  // namespace sgdphase
