#pragma once

#include <string_view>
#include <vector>

#include "sgdphase/problem/setup.hpp"

namespace sgdphase {

/// One comparison of two computations that must agree.
struct Finding {
  std::string_view name;
  std::string_view fault;  ///< What a failure means.
  double error;            ///< Relative, or in standard errors for a random quantity.
  double tolerance;

  bool passed() const { return error <= tolerance; }
};

/// Tests a built model, as a sweep would load it, at one site and on the ball of radius r.
/// Deterministic. Throws InputError if the loss is not positive near w0.
std::vector<Finding> test_conformance(const ModelSettings& settings, const Data& data, Site site,
                                      double r);

}  // namespace sgdphase
