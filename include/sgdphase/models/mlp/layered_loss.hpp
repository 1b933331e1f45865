#pragma once

#include <span>

#include "sgdphase/models/network.hpp"

namespace sgdphase {

/// A network's squared error, described so that its derivatives can be found by matrix products.
struct LayeredLoss {
  /// Overwrites `out` with φ(z) for order 0, and with that derivative of φ, from φ(z), up to 3.
  using Activation = void (*)(int order, std::span<const double> in, double* out);

  NetworkShape shape;
  const Data& data;
  Activation activation;
};

}  // namespace sgdphase
