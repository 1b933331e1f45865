#pragma once

#include <cstdint>
#include <limits>

namespace sgdphase {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

using Count = std::int64_t;

struct Interval {
  double lower = not_a_number;
  double upper = not_a_number;
};

template <class T>
constexpr T square(const T& x) {
  return x * x;
}

}  // namespace sgdphase
