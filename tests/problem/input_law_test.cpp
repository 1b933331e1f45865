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
      const InputLaw::Covariance covariance(law, y, columns);
      CHECK((covariance.times(Y.left) - C * Y.left).norm() < 1e-13);
      CHECK((covariance.diagonal() - C.diagonal()).norm() < 1e-13);
      CHECK(spectral_norm(C) <= law.noise_norm() * (1 + 1e-13));
    }
  }
}

TEST_CASE("a table's noise is the mean over its rows, with and without the fourth moments") {
  for (const auto& sizes : {std::pair{700, 1}, {700, 13}, {300, 27}, {600, 50}}) {
    const int rows = sizes.first, columns = sizes.second;
    CAPTURE(columns);
    const InputLaw law(table_of(scattered(rows, columns, 1)));
    CHECK((law.fourth_moments().size() > 0) == (columns <= 13));
    const Vector y = scattered_direction(columns, 1);
    const FactoredMatrix thin{scattered_direction(columns, 2), scattered(columns, 3, 3),
                              scattered(columns, 3, 4)};
    const auto by_definition = [&](const Matrix& Y) {
      Matrix mean = -Y;
      for (const Vector U : law.whitened_rows().rowwise()) {
        mean += U.dot(Y * U) / law.whitened_rows().rows() * U * U.transpose();
      }
      return mean;
    };
    for (const Matrix& Y : {thin.dense(), Matrix(y.asDiagonal())}) {
      CHECK((law.noise(Y) - by_definition(Y)).norm() < 1e-12);
    }
    CHECK((law.noise_times(thin, y) - by_definition(thin.dense()) * y).norm() < 1e-12);
    const Matrix C = by_definition(y * y.transpose());
    const InputLaw::Covariance covariance(law, y, 3);
    CHECK((covariance.times(thin.left) - C * thin.left).norm() < 1e-12);
    CHECK((covariance.diagonal() - C.diagonal()).norm() < 1e-12);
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
