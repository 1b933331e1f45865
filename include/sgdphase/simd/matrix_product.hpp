#pragma once

#include <utility>

#include "sgdphase/simd/singles.hpp"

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

/// B = Aᵀ, where both are aligned and have whole registers in their rows and columns.
inline void transpose(int rows, int columns, Strided<const double> A, Strided<double> B) {
  constexpr int n = lanes_in<Register>;
  for (int i = 0; i < rows; i += n) {
    for (int j = 0; j < columns; j += n) {
      std::array<Register, n> square;
      for (int k = 0; k < n; ++k) square[k] = register_at(&A(i + k, j));
      transpose(square);
      for (int k = 0; k < n; ++k) register_at(&B(j + k, i)) = square[k];
    }
  }
}

struct ProductShape {
  int rows;
  int inner;
  int columns;
};

/// C = AB + `addend`, which is null or laid out like C, in tiles whose sums stay in registers.
/// Columns of C are `Step` apart, and so are those of B unless it is `Spread`.
template <class Entry, class Vector, int Step = 1, bool Spread = false>
struct TiledProduct {
  ProductShape shape;
  Strided<const Entry> A;
  Strided<const Vector> B;
  Strided<Vector> C;
  const Vector* addend = nullptr;

  [[gnu::always_inline]] void run() const {
    int j = 0;
    if constexpr (many_registers) {
      // Five and six columns are better cut in two than left with a narrow tile.
      for (; shape.columns - j == 4 || shape.columns - j > 6; j += 4) cover<4, 4>(j);
    }
    for (; shape.columns - j == 3 || shape.columns - j > 4; j += 3)
      cover<many_registers ? 8 : 4, 3>(j);
    for (; shape.columns - j >= 2; j += 2) cover<many_registers ? 8 : 4, 2>(j);
    if (j < shape.columns) cover<8, 1>(j);
  }

 private:
  static constexpr bool many_registers = sizeof(Register) == 64;  ///< AVX-512 has twice as many.

  template <int Height, int Width>
  [[gnu::always_inline]] void cover(int j) const {
    in_blocks<Height>(shape.rows, 1, [&](int i, auto height) {
      tile<Width>(i, j, std::make_integer_sequence<int, height() * Width>());
    });
  }

  /// A function of its own: inlined, every shape's addresses are worked out before any is used,
  /// which takes longer than a small product does.
  template <int Width, int... n>
  [[gnu::noinline]] void tile(Count i, Count j,
                              std::integer_sequence<int, n...> /*entries*/) const {
    const Count a_step = A.row_stride, b_step = Spread ? B.column_stride : Step,
                c_step = C.row_stride;
    const Entry* a = &A(i, 0);
    const Vector* b = B.data + j * b_step;
    const Count corner = i * c_step + j * Step;
    std::array<Vector, sizeof...(n)> sums{};
    if (addend != nullptr) sums = {(addend + corner + n / Width * c_step)[n % Width * Step]...};
    for (int k = shape.inner; k > 0; --k, a += A.column_stride, b += B.row_stride) {
      ((sums[n] += a[n / Width * a_step] * b[n % Width * b_step]), ...);
    }
    Vector* const c = C.data + corner;
    (((c + n / Width * c_step)[n % Width * Step] = sums[n]), ...);
  }
};

/// C = AB + `addend` for an A that all lanes share. The rows of B and C are contiguous, and for
/// T = double they are aligned and padded to whole registers.
template <class T>
void multiply(ProductShape shape, Strided<const double> A, Strided<const T> B, Strided<T> C,
              const T* addend = nullptr) {
  const auto registers = [](Count entries) { return entries * lanes_in<T> / lanes_in<Register>; };
  TiledProduct<double, Register>{
      {shape.rows, shape.inner, static_cast<int>(registers(shape.columns))},
      A,
      {reinterpret_cast<const Register*>(B.data), registers(B.row_stride)},
      {reinterpret_cast<Register*>(C.data), registers(C.row_stride)},
      reinterpret_cast<const Register*>(addend)}
      .run();
}

/// The same with an A for each lane, and any strides in B.
[[gnu::noinline]] inline void multiply(ProductShape shape, Strided<const Pack> A,
                                       Strided<const Pack> B, Strided<Pack> C,
                                       const Pack* addend = nullptr) {
  for (const auto half : {&Pack::low, &Pack::high}) {
    const auto view = [half](auto matrix) {
      return Strided{&(matrix.data->*half), 2 * matrix.row_stride, 2 * matrix.column_stride};
    };
    TiledProduct<Register, Register, 2, true>{shape, view(A), view(B), view(C),
                                              addend ? &(addend->*half) : nullptr}
        .run();
  }
}

/// out = Av in single precision, for an A that all lanes share.
inline void apply_matrix(Strided<const float> A, int rows, int columns, const Singles* v,
                         Singles* out) {
  TiledProduct<float, Singles>{{rows, columns, 1}, A, {v, 1}, {out, 1}}.run();
}

/// The same for one path, with the lanes along whichever of A's sides is contiguous.
inline void apply_matrix(Strided<const float> A, int rows, int columns, const float* v,
                         float* out) {
  using Floats = xsimd::batch<float>;
  if (A.row_stride == 1) {
    std::fill_n(out, rows, 0.0F);
    for (int j = 0; j < columns; ++j) {
      for (int i = 0; i < rows; ++i) out[i] += v[j] * (&A(0, j))[i];
    }
    return;
  }
  const int whole = columns / Floats::size * Floats::size;
  for (int i = 0; i < rows; ++i) {
    Floats sums(0.0F);
    for (int j = 0; j < whole; j += Floats::size)
      sums += Floats::load_unaligned(&A(i, j)) * Floats::load_unaligned(v + j);
    out[i] = whole > 0 ? sum_of_lanes(sums) : 0;
    for (int j = whole; j < columns; ++j) out[i] += A(i, j) * v[j];
  }
}

}  // namespace sgdphase
