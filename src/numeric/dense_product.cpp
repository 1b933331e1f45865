#include "sgdphase/numeric/dense_product.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "sgdphase/numeric/contract.hpp"

namespace sgdphase {
namespace {

using Eigen::Index;

/// A panel of A with this many columns stays in the nearest cache, and a block of B in the next.
constexpr Index panel_depth = 128;
constexpr Index block_columns = 512;

MatrixView part_of(MatrixView M, Index row, Index col, Index rows, Index cols) {
  M.data += row * M.row_stride + col * M.col_stride;
  M.rows = rows;
  M.cols = cols;
  return M;
}

template <int Lanes>
struct [[gnu::may_alias]] RegisterOf {
  using Doubles [[gnu::vector_size(8 * Lanes), gnu::aligned(8)]] = double;
  Doubles lanes;
};

/// Adds the product of B and a panel of A that is `Height` registers high.
template <int Lanes, int Height>
class PanelProduct {
 public:
  static constexpr int rows = Lanes * Height;

  static void add(double* C, Index stride, MatrixView A, MatrixView B) {
    alignas(64) std::array<double, rows * panel_depth> packed;
    constexpr int few_columns = 16;  // They do not repay a copy.
    if (A.rows < rows || A.row_stride != 1 || B.cols > few_columns) {
      pack(A, packed.data());
      A.data = packed.data();
      A.col_stride = rows;
    }
    constexpr int accumulators = Lanes == 8 ? 16 : 8;
    add_tiles<std::min(accumulators / Height, 8)>(C, stride, A, B, 0);
  }

 private:
  using Register = RegisterOf<Lanes>;

  static void pack(MatrixView A, double* packed) {
    for (Index k = 0; k < A.cols; ++k, packed += rows) {
      const double* const column = A.data + k * A.col_stride;
      if (A.rows == rows && A.row_stride == 1) {
        std::memcpy(packed, column, rows * sizeof(double));
      } else {
        std::fill_n(packed + rows - Lanes, Lanes, 0);
        for (Index i = 0; i < A.rows; ++i) packed[i] = column[i * A.row_stride];
      }
    }
  }

  template <int Width>
  static void add_tiles(double* C, Index stride, MatrixView A, MatrixView B, Index j) {
    for (; j + Width <= B.cols; j += Width) {
      add_tile(C + j * stride, stride, A, part_of(B, 0, j, B.rows, Width),
               std::make_integer_sequence<int, Height * Width>());
    }
    if constexpr (Width > 1) add_tiles<Width / 2>(C, stride, A, B, j);
  }

  template <int... n>
  static void add_tile(double* C, Index stride, MatrixView A, MatrixView B,
                       std::integer_sequence<int, n...> /*registers*/) {
    std::array<Register, sizeof...(n)> sums{};
    for (Index k = 0; k < A.cols; ++k) {
      const auto* const a = reinterpret_cast<const Register*>(A.data + k * A.col_stride);
      const double* const b = B.data + k * B.row_stride;
      ((sums[n].lanes += a[n % Height].lanes * b[n / Height * B.col_stride]), ...);
    }
    (add_rows(C + n / Height * stride + n % Height * Lanes, sums[n], A.rows - n % Height * Lanes),
     ...);
  }

  static void add_rows(double* C, const Register& sum, Index count) {
    if (count >= Lanes) {
      reinterpret_cast<Register*>(C)->lanes += sum.lanes;
    } else {
      const Register copy = sum;  // Indexing `sum` itself would keep it in memory throughout.
      for (int i = 0; i < count; ++i) C[i] += reinterpret_cast<const double*>(&copy)[i];
    }
  }
};

template <int Lanes, int Height = Lanes == 8 ? 4 : 2>
void add_panel(double* C, Index stride, MatrixView A, MatrixView B) {
  if constexpr (Height > 1) {
    if (A.rows <= Lanes * (Height - 1)) return add_panel<Lanes, Height - 1>(C, stride, A, B);
  } else if constexpr (Lanes > 2) {
    if (A.rows <= Lanes / 2) return add_panel<Lanes / 2, 1>(C, stride, A, B);
  }
  PanelProduct<Lanes, Height>::add(C, stride, A, B);
}

template <int Lanes>
void add_blocks(double* C, Index stride, MatrixView A, MatrixView B) {
  constexpr Index height = Lanes == 8 ? 32 : 2 * Lanes;
  for (Index j = 0; j < B.cols; j += block_columns) {
    for (Index k = 0; k < A.cols; k += panel_depth) {
      const Index depth = std::min(panel_depth, A.cols - k);
      const MatrixView block = part_of(B, k, j, depth, std::min(block_columns, B.cols - j));
      for (Index i = 0; i < A.rows; i += height) {
        add_panel<Lanes>(C + i + j * stride, stride,
                         part_of(A, i, k, std::min(height, A.rows - i), depth), block);
      }
    }
  }
}

#if defined(__x86_64__)
[[gnu::target("avx512f"), gnu::flatten]] void add_blocks_avx512(double* C, Index stride,
                                                                MatrixView A, MatrixView B) {
  add_blocks<8>(C, stride, A, B);
}

[[gnu::target("avx"), gnu::flatten]] void add_blocks_avx(double* C, Index stride, MatrixView A,
                                                         MatrixView B) {
  add_blocks<4>(C, stride, A, B);
}
#endif

}  // namespace

int widest_register() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) return 8;
  if (__builtin_cpu_supports("avx")) return 4;
#endif
  return 2;
}

void add_product(Eigen::Ref<Matrix> C, MatrixView A, MatrixView B, [[maybe_unused]] int lanes) {
  expect(A.cols == B.rows && C.rows() == A.rows && C.cols() == B.cols, "the factors fit");
#if defined(__x86_64__)
  if (lanes == 8) return add_blocks_avx512(C.data(), C.outerStride(), A, B);
  if (lanes == 4) return add_blocks_avx(C.data(), C.outerStride(), A, B);
#endif
  add_blocks<2>(C.data(), C.outerStride(), A, B);
}

Matrix product(MatrixView A, MatrixView B) {
  Matrix C = Matrix::Zero(A.rows, B.cols);
  add_product(C, A, B);
  return C;
}

Matrix symmetric_product(MatrixView A, MatrixView B) {
  constexpr Index band = 32;
  Matrix C = Matrix::Zero(A.rows, B.cols);
  for (Index k = 0; k < A.cols; k += panel_depth) {
    const Index depth = std::min(panel_depth, A.cols - k);
    for (Index i = 0; i < A.rows; i += band) {
      const Index rows = std::min(band, A.rows - i);
      add_product(C.block(i, 0, rows, i + rows), part_of(A, i, k, rows, depth),
                  part_of(B, k, 0, depth, i + rows));
    }
  }
  C.triangularView<Eigen::StrictlyUpper>() = C.transpose();
  return C;
}

}  // namespace sgdphase
