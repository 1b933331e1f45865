#include "sgdphase/problem/input_law.hpp"

#include <doctest/doctest.h>

#include <cmath>

namespace sgdphase {
namespace {

Matrix scattered(Count rows, Count columns, int key) {
  return scattered_direction(rows * columns, key).reshaped(rows, columns);
}

Data table_of(const RowMatrix& X) {
  return {.law = Law::file,
          .dim = static_cast<int>(X.cols()),
          .inputs = {X.data(), X.data() + X.size()},
          .labels = std::vector(X.rows(), 0.0)};
}

TEST_CASE("thin factors give the same noise as the dense matrix, for every law and table") {
  std::vector<Data> laws;
  for (const Law law : {Law::sphere, Law::ball, Law::gaussian, Law::rademacher}) {
    laws.push_back({.law = law, .dim = 6, .spectrum = {1, 2, 0, 3, 0.1, 1}});
  }
  for (const int rows : {4, 12, 50}) laws.push_back(table_of(scattered(rows, 6, rows)));
  for (const Data& data : laws) {
    const InputLaw law(data);
    const Vector y = scattered_direction(law.rank(), 1);
    for (const int columns : {2, 9}) {
      const FactoredMatrix Y{scattered_direction(law.rank(), 2), scattered(law.rank(), columns, 3),
                             scattered(law.rank(), columns, 4)};
      CHECK((law.noise_times(Y, y) - law.noise(Y.dense()) * y).norm() < 1e-13);
      const Matrix C = law.noise(y * y.transpose());
      CHECK((law.covariance_times(y, Y.left) - C * Y.left).norm() < 1e-13);
      CHECK(spectral_norm(C) <= law.noise_norm() * (1 + 1e-13));
    }
  }
}

TEST_CASE("a wide table's spectrum rebuilds its second moment") {
  const RowMatrix X = scattered(5, 40, 0);
  const Spectrum S = input_spectrum(X);
  CHECK(S.values.size() == 5);
  CHECK((S.vectors * S.values.asDiagonal() * S.vectors.transpose() - X.transpose() * X / 5).norm() <
        1e-15);
}

TEST_CASE(
    "only a dependence that is exact, to the rounding of the entries, leaves a law complete") {
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    RowMatrix X = scattered(8 + 37 * (seed % 4), 4 + seed % 5, seed);
    X.col(2) *= std::pow(10, -seed % 4);
    X.col(1) = seed % 2 == 0 ? Vector(X.col(0)) : Vector(X.col(0) + 3 * X.col(2));
    const auto law_of = [&] {
      return InputLaw(table_of(seed % 3 == 0 ? RowMatrix(X.transpose()) : X));
    };
    CHECK(law_of().rank() == X.cols() - 1);
    CHECK(law_of().complete());
    X(0, 1) += std::pow(10, -8 - seed % 7);
    CHECK(law_of().rank() == X.cols() - 1);
    CHECK_FALSE(law_of().complete());
  }
}

}  // namespace
}  // namespace sgdphase
