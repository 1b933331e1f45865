#pragma once

#include <limits>

#include "sgdphase/models/mlp/network.hpp"

namespace sgdphase {

struct Relu {
  template <class T>
  static T value(const T& z) {
    using std::max;
    return max(T(0.0), z);
  }
  /// From the value h: 1 where it is positive, and 0 at 0.
  template <class T>
  static T slope(const T& h) {
    using std::max;
    return h / max(h, T(std::numeric_limits<double>::min()));
  }
};

/// Its loss is not twice differentiable, so it is outside the theorems and proves nothing.
class ReluNetwork : public Mlp<Relu> {
 public:
  static constexpr bool smooth = false;

  using Mlp::Mlp;
};

}  // namespace sgdphase
