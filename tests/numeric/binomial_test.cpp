#include "sgdphase/numeric/binomial.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <initializer_list>
#include <numbers>

namespace sgdphase {
namespace {

double binomial_mass(int from, int to, int n, double p) {
  double sum = 0;
  for (int k = from; k <= to; ++k) {
    sum += std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) +
                    k * std::log(p) + (n - k) * std::log1p(-p));
  }
  return sum;
}

TEST_CASE("each Clopper-Pearson limit leaves half of the risk in its tail") {
  for (const int n : {1, 10, 1000}) {
    for (const int k : {0, 1, n / 2, n}) {
      const Interval limits = binomial_limits(k, n, 0.05);
      CHECK((k == 0 ? limits.lower == 0
                    : binomial_mass(k, n, n, limits.lower) == doctest::Approx(0.025)));
      CHECK((k == n ? limits.upper == 1
                    : binomial_mass(0, k, n, limits.upper) == doctest::Approx(0.025)));
    }
  }
}

TEST_CASE("Student's quantile is Cauchy's at one degree of freedom and Gauss's at many") {
  CHECK(student_quantile(1, 0.05) == doctest::Approx(std::tan(0.475 * std::numbers::pi)));
  CHECK(std::erfc(student_quantile(1e9, 0.01) / std::sqrt(2)) == doctest::Approx(0.01));
}

}  // namespace
}  // namespace sgdphase
