#include "sgdphase/numeric/dense_product.hpp"

#include <doctest/doctest.h>

namespace sgdphase {
namespace {

Matrix scattered_matrix(Eigen::Index rows, Eigen::Index columns) {
  return scattered_direction(rows * columns, rows).reshaped(rows, columns);
}

TEST_CASE("a product has the same bits at every width and layout, and touches nothing beside it") {
  for (const int rows : {1, 2, 3, 5, 8, 13, 24, 31, 32, 70}) {
    for (const auto& sizes : {std::pair{1, 15}, {7, 1}, {300, 19}, {3, 530}}) {
      const int inner = sizes.first, columns = sizes.second;
      CAPTURE(rows);
      CAPTURE(inner);
      const Matrix A = scattered_matrix(rows, inner);
      const Matrix B = scattered_matrix(inner, columns);
      const Matrix around = scattered_matrix(rows + 2, columns + 2);
      const auto sum = [&](MatrixView left, MatrixView right, int lanes) {
        Matrix C = around;
        add_product(C.block(1, 1, rows, B.cols()), left, right, lanes);
        return C;
      };
      Matrix expected = around;
      expected.block(1, 1, rows, columns) += A.lazyProduct(B);
      const Matrix narrowest = sum(A, B, 2);
      CHECK((narrowest - expected).norm() < 1e-15);
      for (int lanes = 2; lanes <= widest_register(); lanes *= 2) {
        CHECK(sum(A, B, lanes) == narrowest);
        CHECK(sum(RowMatrix(A), RowMatrix(B), lanes) == narrowest);
      }
    }
  }
}

TEST_CASE("a symmetric product is the whole one, and an empty one is zero") {
  const Matrix A = scattered_matrix(75, 200);
  CHECK(symmetric_product(A, A.transpose()) == product(A, A.transpose()));
  CHECK(product(Matrix(3, 0), Matrix(0, 2)) == Matrix::Zero(3, 2));
}

}  // namespace
}  // namespace sgdphase
