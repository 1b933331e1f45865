#pragma once

#include "sgdphase/numeric/linear_algebra.hpp"

// Matrix products in the processor's widest registers, where Eigen has only those of the baseline.
// Every width adds the same terms in the same order and fuses nothing, so no ball, and no
// sharpness that sets an η, depends on the instruction set of the rank that computed it.

namespace sgdphase {

/// A matrix in memory, or a block or the transpose of one.
struct MatrixView {
  template <class Dense>
  MatrixView(const Dense& dense)
      : data(dense.data()),
        rows(dense.rows()),
        cols(dense.cols()),
        row_stride(dense.rowStride()),
        col_stride(dense.colStride()) {}

  const double* data;
  Eigen::Index rows, cols, row_stride, col_stride;
};

/// The doubles in a register: 2, 4 or 8.
int widest_register();

/// C += AB, where C overlaps neither. It is fastest if A has contiguous columns and many rows.
void add_product(Eigen::Ref<Matrix> C, MatrixView A, MatrixView B, int lanes = widest_register());

Matrix product(MatrixView A, MatrixView B);

/// AB where that is known to be symmetric, for half the work.
Matrix symmetric_product(MatrixView A, MatrixView B);

}  // namespace sgdphase
