#pragma once

#include <functional>
#include <span>

#include "sgdphase/numeric/basics.hpp"

namespace sgdphase {

/// Overwrites `image` with the product of a symmetric matrix and `x`.
using SymmetricMap = std::function<void(std::span<const double> x, std::span<double> image)>;

/// The largest eigenvalue, by Lanczos iteration on three vectors, to about 1e-8 of the matrix's
/// norm or better. Deterministic. Infinite if a product overflows.
double largest_eigenvalue(const SymmetricMap& multiply, Count size);

}  // namespace sgdphase
