#pragma once

#include <utility>

#include "sgdphase/simd/lanewise.hpp"

namespace sgdphase {

/// A view of a matrix.
template <class Entry>
struct Strided {
  Entry* data;
  Count row_stride;
  Count column_stride = 1;

  Entry& operator()(Count i, Count j) const { return data[i * row_stride + j * column_stride]; }
  Strided transposed() const { return {data, column_stride, row_stride}; }
  Strided from(Count i, Count j) const { return {&(*this)(i, j), row_stride, column_stride}; }
};

struct ProductShape {
  int rows;
  int inner;
  int columns;
};

/// One tile of C, in one register of each pack. Its sums stay in registers.
template <int Rows, int Columns, class Entry>
void multiply_tile(int inner, Strided<Pack> A, Strided<Entry> B, Strided<Pack> C, bool add,
                   Register Pack::*half) {
  const auto of_B = [&](int k, int j) {
    if constexpr (std::is_same_v<Entry, const Pack>) {
      return B(k, j).*half;
    } else {
      return B(k, j);
    }
  };
  [&]<int... n>(std::integer_sequence<int, n...>) {
    std::array<Register, sizeof...(n)> sums{};
    if (add) sums = {C(n / Columns, n % Columns).*half...};
    for (int k = 0; k < inner; ++k) {
      ((sums[n] += A(n / Columns, k).*half * of_B(k, n % Columns)), ...);
    }
    ((C(n / Columns, n % Columns).*half = sums[n]), ...);
  }
  (std::make_integer_sequence<int, Rows * Columns>());
}

/// In each lane, C = AB, or C += AB if `add`. B is of const packs, or of doubles that all
/// lanes share.
template <class Entry>
[[gnu::noinline, gnu::flatten]] void multiply_packs(ProductShape shape, Strided<Pack> A,
                                                    Strided<Entry> B, Strided<Pack> C,
                                                    bool add = false) {
  constexpr int tile_rows = sizeof(Register) == 64 ? 4 : 2;  // AVX-512 has twice the registers.
  for (const auto half : {&Pack::low, &Pack::high}) {
    in_blocks<4>(shape.columns, 1, [&](int j, auto columns) {
      in_blocks<tile_rows>(shape.rows, 1, [&](int i, auto rows) {
        multiply_tile<rows(), columns()>(shape.inner, A.from(i, 0), B.from(0, j), C.from(i, j), add,
                                         half);
      });
    });
  }
}

}  // namespace sgdphase
