#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sgdphase/numeric/basics.hpp"

namespace sgdphase {

/// Overwrites `image` with the product of a symmetric matrix and `x`.
using SymmetricMap = std::function<void(std::span<const double> x, std::span<double> image)>;

/// The largest eigenvalue, by Lanczos iteration on three vectors, to `tolerance` times the matrix's
/// norm, and to about its square if the next is well below. Deterministic. Infinite if a product
/// overflows. Throws std::runtime_error if it has not converged after `max_steps` products.
double largest_eigenvalue(const SymmetricMap& multiply, Count size, int max_steps = 100'000,
                          double tolerance = 1e-8);
/// The same, or nothing where that would throw.
std::optional<double> lanczos_estimate(const SymmetricMap& multiply, Count size, int max_steps,
                                       double tolerance = 1e-8);

/// The unit vector with the largest Rayleigh quotient in the Krylov space of `start` after `steps`
/// products. It is the top eigenvector if `steps` is the size and `start` is not orthogonal to it.
std::vector<double> leading_direction(const SymmetricMap& multiply, std::span<const double> start,
                                      int steps);

}  // namespace sgdphase
