#include "sgdphase/numeric/lanczos.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <numbers>

namespace sgdphase {
namespace {

TEST_CASE("Lanczos finds the top of a tridiagonal spectrum, even where the bottom is larger") {
  for (const int n : {1, 2, 7, 60}) {
    for (const double diagonal : {2.0, -1.5}) {
      const auto multiply = [&](std::span<const double> x, std::span<double> image) {
        for (int i = 0; i < n; ++i) {
          image[i] = diagonal * x[i] + (i > 0 ? x[i - 1] : 0) + (i + 1 < n ? x[i + 1] : 0);
        }
      };
      const double exact = diagonal + 2 * std::cos(std::numbers::pi / (n + 1));
      CHECK(largest_eigenvalue(multiply, n) == doctest::Approx(exact).epsilon(1e-10));
    }
  }
}

TEST_CASE("Lanczos goes on until a crowded top has converged, or else says so") {
  constexpr int n = 3000;
  const auto multiply = [&](std::span<const double> x, std::span<double> image) {
    for (int i = 0; i < n; ++i) image[i] = (i > 0 ? x[i - 1] : 0) + (i + 1 < n ? x[i + 1] : 0);
  };
  CHECK(std::abs(largest_eigenvalue(multiply, n) - 2 * std::cos(std::numbers::pi / (n + 1))) <
        1e-8);
  CHECK_THROWS(largest_eigenvalue(multiply, n, 200));
}

TEST_CASE("Lanczos gives a separate top to rounding, at any scale") {
  for (const double scale : {1e-290, 1e-150, 1.0, 1e160, 1e300}) {
    const auto multiply = [&](std::span<const double> x, std::span<double> image) {
      for (int i = 0; i < 40; ++i) image[i] = scale * (i == 7 ? 3 : std::sin(i)) * x[i];
    };
    CHECK(std::abs(largest_eigenvalue(multiply, 40) / scale - 3) < 1e-14);
  }
}

TEST_CASE("the leading direction of a full Krylov space is the top eigenvector") {
  const auto multiply = [](std::span<const double> x, std::span<double> image) {
    for (int i = 0; i < 4; ++i) image[i] = (i == 2 ? -1 : -2 - i) * x[i];
  };
  CHECK(std::abs(leading_direction(multiply, std::vector(4, 1.0), 4)[2]) == doctest::Approx(1));
}

TEST_CASE("Lanczos handles a zero matrix and an overflow") {
  CHECK(largest_eigenvalue([](auto, auto image) { image[0] = image[1] = 0; }, 2) == 0);
  CHECK(largest_eigenvalue([](auto, auto image) { image[0] = image[1] = infinity; }, 2) ==
        infinity);
}

}  // namespace
}  // namespace sgdphase
