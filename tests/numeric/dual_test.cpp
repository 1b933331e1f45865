#include "sgdphase/numeric/dual.hpp"

#include <doctest/doctest.h>

#include <cmath>

namespace sgdphase {
namespace {

using TwiceDual = Dual<Dual<double>>;

void check_derivatives(TwiceDual y, double value, double first, double second) {
  CHECK(y.value.value == doctest::Approx(value).epsilon(1e-14));
  CHECK(y.value.slope == doctest::Approx(first).epsilon(1e-14));
  CHECK(y.slope.value == doctest::Approx(first).epsilon(1e-14));
  CHECK(y.slope.slope == doctest::Approx(second).epsilon(1e-14));
}

TEST_CASE("nested dual numbers give the first and second derivatives in closed form") {
  const double t = 0.7;
  const TwiceDual x{{t, 1}, {1, 0}};
  check_derivatives(2 * x * x - x * 3.0 + 1, 2 * t * t - 3 * t + 1, 4 * t - 3, 4);
  check_derivatives(1 / x - x / 4, 1 / t - t / 4, -1 / (t * t) - 0.25, 2 / (t * t * t));
  check_derivatives(sqrt(x), std::sqrt(t), 0.5 / std::sqrt(t), -0.25 / std::pow(t, 1.5));
  check_derivatives(exp(-x), std::exp(-t), -std::exp(-t), std::exp(-t));
  check_derivatives(log(x), std::log(t), 1 / t, -1 / (t * t));
  check_derivatives(sin(x), std::sin(t), std::cos(t), -std::sin(t));
  check_derivatives(cos(x), std::cos(t), -std::sin(t), -std::cos(t));
  check_derivatives(tanh(x), std::tanh(t), std::pow(std::cosh(t), -2),
                    -2 * std::sinh(t) / std::pow(std::cosh(t), 3));
  check_derivatives(abs(-x * x), t * t, 2 * t, 2);
  check_derivatives(min(x, x * x), t * t, 2 * t, 2);
  check_derivatives(max(x, 1.0), 1, 0, 0);

  TwiceDual y = x;
  y *= x;
  y += x;
  y /= x;
  y -= 1;
  check_derivatives(y, t, 1, 0);
}

}  // namespace
}  // namespace sgdphase
