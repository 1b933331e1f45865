#pragma once

#include <utility>

#include "sgdphase/simd/lanewise.hpp"

// Single precision, for random numbers and the size of the noise. Weights are never held in it.

namespace sgdphase {

/// A Pack's lanes in one register.
using Singles [[gnu::vector_size(sizeof(Register))]] = float;

template <class T>
using SingleOf = std::conditional_t<std::is_same_v<T, Pack>, Singles, float>;

using PackVector [[gnu::vector_size(sizeof(Pack))]] = double;

inline double widen(float x) { return x; }
inline Pack widen(Singles x) { return std::bit_cast<Pack>(__builtin_convertvector(x, PackVector)); }

inline float narrow(double x) { return static_cast<float>(x); }
inline Singles narrow(const Pack& x) {
  return __builtin_convertvector(__builtin_bit_cast(PackVector, x), Singles);
}

inline Singles sqrt(Singles x) { return xsimd::sqrt(xsimd::batch<float>(x)); }

}  // namespace sgdphase
