#include "sgdphase/numeric/extreme_eigenvalues.hpp"

#include <doctest/doctest.h>

#include "sgdphase/numeric/lanczos.hpp"

namespace sgdphase {
namespace {

/// A dense matrix with these eigenvalues, and `last` as the eigenvector of the last.
Matrix with_spectrum(const Vector& values, const Vector& last) {
  const Count n = values.size();
  const Vector normal = (last - Vector::Unit(n, n - 1)).normalized();
  const Matrix mirror = Matrix::Identity(n, n) - 2 * normal * normal.transpose();
  return mirror * values.asDiagonal() * mirror;
}

TEST_CASE("a large matrix's extremes are found to rounding") {
  constexpr int n = 200;
  Vector values = Vector::LinSpaced(n, -1, 1);
  values[n - 1] = 2;
  for (const double least : {-1.0, -5.0}) {
    values[0] = least;
    const Matrix M = with_spectrum(values, scattered_direction(n, 1));
    CHECK(greatest_eigenvalue(M) >= 2);
    CHECK(greatest_eigenvalue(M) < 2 + 1e-13);
    CHECK(symmetric_norm(M) == doctest::Approx(std::max(2.0, -least)).epsilon(1e-13));
    CHECK(all_below(M, 2 + 1e-12));
    CHECK_FALSE(all_below(M, 2 - 1e-12));
  }
  CHECK_FALSE(all_below(Matrix::Constant(n, n, not_a_number), 1));
}

TEST_CASE("an eigenvalue that Lanczos iteration misses is still found") {
  constexpr int n = 200;
  const Vector start = scattered_direction(n, 0);
  Vector hidden = scattered_direction(n, 1);
  hidden = (hidden - hidden.dot(start) * start).normalized();
  Vector values = Vector::LinSpaced(n, 0, 0.1);
  values.tail(2) << 1, 1.001;
  const Matrix M = with_spectrum(values, hidden);
  const auto multiply = [&](std::span<const double> x, std::span<double> image) {
    Eigen::Map<Vector>(image.data(), n) = M * as_vector(x);
  };
  REQUIRE(largest_eigenvalue(multiply, n) < 1.0005);
  CHECK(greatest_eigenvalue(M) == doctest::Approx(1.001).epsilon(1e-13));
}

}  // namespace
}  // namespace sgdphase
