#pragma once

#include "sgdphase/simd/lanewise.hpp"

// Sizes that are known to the compiler if N > 0. A loop over a few entries spends more on counting
// and addressing than on arithmetic, unless it is unrolled.

namespace sgdphase {

template <int N>
class Extent {
 public:
  explicit Extent(int size) : size_(size) {}
  operator int() const { return N > 0 ? N : size_; }

 private:
  int size_;
};

template <class T, int N>
struct FixedBuffer : std::array<T, N> {
  explicit FixedBuffer(int /*size*/) : std::array<T, N>{} {}
};

template <class T, int N>
using BufferOf = std::conditional_t<(N > 0), FixedBuffer<T, N>, Buffer<T>>;

}  // namespace sgdphase
