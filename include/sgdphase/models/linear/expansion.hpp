#pragma once

#include <vector>

#include "sgdphase/models/linear/products.hpp"

namespace sgdphase {

/// Bounds each order of the Jacobian's change by the runs' norms at w0 (P12).
class JacobianExpansion {
 public:
  /// From log n(from, to). Row 0 may be that of whitened inputs, for the whitened Jacobian.
  explicit JacobianExpansion(const Matrix& log_norms);

  struct Change {
    Wide all = 0;     ///< ε
    Wide higher = 0;  ///< ε′: without the first order.
    Wide mean = 0;    ///< Σ ε_j/(j + 1): along a radius.
  };
  Change on_ball(double r) const;

 private:
  std::vector<Wide> orders_;  ///< ε_j/r^j, from j = 1.
};

}  // namespace sgdphase
