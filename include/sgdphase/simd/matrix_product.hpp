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
};

template <class Entry>
Strided(Entry*, Count, Count) -> Strided<Entry>;

struct ProductShape {
  int rows;
  int inner;
  int columns;
};

/// C = AB + `addend`, which is null or laid out like C. A tile's sums stay in registers.
template <class Entry>
[[gnu::noinline, gnu::flatten]] void multiply_registers(ProductShape shape, Strided<const Entry> A,
                                                        Strided<const Register> B,
                                                        const Register* addend,
                                                        Strided<Register> C) {
  constexpr int tile_size = sizeof(Register) == 64 ? 16 : 8;  // AVX-512 has twice the registers.
  in_blocks<4>(shape.columns, 1, [&](int j, auto columns) {
    constexpr int width = columns();
    in_blocks<std::min(tile_size / width, 8)>(shape.rows, 1, [&](int i, auto rows) {
      [&]<int... n>(std::integer_sequence<int, n...>) {
        std::array<Register, sizeof...(n)> sums{};
        if (addend != nullptr) sums = {addend[&C(i + n / width, j + n % width) - C.data]...};
        for (int k = 0; k < shape.inner; ++k) {
          ((sums[n] += A(i + n / width, k) * B(k, j + n % width)), ...);
        }
        ((C(i + n / width, j + n % width) = sums[n]), ...);
      }
      (std::make_integer_sequence<int, rows() * width>());
    });
  });
}

/// C = AB + `addend` for an A that all lanes share. The rows of B and C are contiguous, and for
/// T = double they are aligned and padded to whole registers.
template <class T>
void multiply(ProductShape shape, Strided<const double> A, Strided<const T> B, Strided<T> C,
              const T* addend = nullptr) {
  const auto registers = [](Count entries) { return entries * lanes_in<T> / lanes_in<Register>; };
  multiply_registers({shape.rows, shape.inner, static_cast<int>(registers(shape.columns))}, A,
                     {reinterpret_cast<const Register*>(B.data), registers(B.row_stride)},
                     reinterpret_cast<const Register*>(addend),
                     {reinterpret_cast<Register*>(C.data), registers(C.row_stride)});
}

/// The same with an A for each lane, and any strides.
inline void multiply(ProductShape shape, Strided<const Pack> A, Strided<const Pack> B,
                     Strided<Pack> C, const Pack* addend = nullptr) {
  for (const auto half : {&Pack::low, &Pack::high}) {
    const auto view = [half](auto matrix) {
      return Strided{&(matrix.data->*half), 2 * matrix.row_stride, 2 * matrix.column_stride};
    };
    multiply_registers(shape, view(A), view(B), addend ? &(addend->*half) : nullptr, view(C));
  }
}

}  // namespace sgdphase
