#pragma once

#include <numeric>

#include "sgdphase/numeric/basics.hpp"

namespace sgdphase {

/// From `good`, which holds, towards `bad`, which does not: the last whole number that holds.
template <class Predicate>
Count last_that_holds(Count good, Count bad, const Predicate& holds) {
  for (Count middle = 0; (middle = std::midpoint(good, bad)) != good;) {
    (holds(middle) ? good : bad) = middle;
  }
  return good;
}

}  // namespace sgdphase
