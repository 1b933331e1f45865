#pragma once

#include <unistd.h>

#include "phase_retrieval.hpp"
#include "sgdphase/theory/constants.hpp"

/// Phase retrieval with one fault that the depth chooses, and none at depth 2.
class FaultyLoss : public PhaseRetrieval {
 public:
  FaultyLoss(const sgdphase::ModelSettings& settings, const sgdphase::Data& data,
             sgdphase::Site site)
      : PhaseRetrieval(settings, data, site), fault_(static_cast<Fault>(site.depth)) {
    while (fault_ == Fault::endless_start) pause();
  }

  template <class T>
  T loss(std::span<const T> w, Count sample, std::span<T> gradient, std::span<T> scratch) const {
    const T value = PhaseRetrieval::loss(w, sample, gradient, scratch);
    if (fault_ == Fault::gradient) gradient[1] *= 1.01;
    if constexpr (requires { value.low; }) {  // Only in SIMD lanes.
      if (fault_ == Fault::lanes) {
        for (T& entry : gradient) entry *= 1.01;
        return 1.01 * value;
      }
      // The mean over an even number of samples stays right.
      if (fault_ == Fault::noise) gradient[0] += sample % 2 == 0 ? 10.0 : -10.0;
    }
    return value;
  }

  sgdphase::Constants proved(double /*r*/) const {
    while (fault_ == Fault::endless_ball) pause();
    return {0, fault_ == Fault::bound ? 1 : sgdphase::infinity, sgdphase::infinity};
  }

 private:
  enum class Fault { gradient = 3, lanes, noise, bound, endless_start, endless_ball };
  Fault fault_;
};
