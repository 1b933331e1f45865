#pragma once

#include <memory>

#include "sgdphase/models/mlp/network.hpp"
#include "sgdphase/theory/constants.hpp"

namespace sgdphase {

namespace tanh_proof {
struct StartFacts;
}

struct Tanh {
  template <class T>
  static T value(const T& z) {
    using std::tanh;
    return tanh(z);
  }
  /// From the value h.
  template <class T>
  static T slope(const T& h) {
    return 1.0 - h * h;
  }
};

class TanhNetwork : public Mlp<Tanh> {
 public:
  using Mlp::Mlp;

  /// Theorem T9 of docs/proofs-tanh.md.
  Constants proved(double r) const;

 private:
  mutable std::shared_ptr<tanh_proof::StartFacts> facts_;  ///< What serves every radius.
};

}  // namespace sgdphase
