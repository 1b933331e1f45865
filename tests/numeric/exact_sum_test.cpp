#include "sgdphase/numeric/exact_sum.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <stdexcept>

namespace sgdphase {
namespace {

TEST_CASE("an exact sum is accurate and has the same bits in any order and grouping") {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    std::uniform_real_distribution<double> decades(-trial - 100, trial - 100);
    std::vector<double> terms(50);
    long double reference = 0;
    ExactSum in_order;
    for (double& term : terms) {
      term = std::pow(10, decades(random));
      reference += 3.0L * term;
      in_order.add(term, 3);
    }
    CHECK(std::abs(in_order.value() / reference - 1) < 1e-15);

    std::ranges::shuffle(terms, random);
    std::array<ExactSum, 4> groups;
    for (int copy = 0; copy < 3; ++copy) {
      for (const double term : terms) groups.at(random() % groups.size()).add(term);
    }
    ExactSum merged;
    for (const ExactSum& group : groups) merged += group;
    using Words = std::array<std::int64_t, sizeof(ExactSum) / 8>;
    CHECK(std::bit_cast<Words>(merged) == std::bit_cast<Words>(in_order));
  }
}

TEST_CASE("an exact sum refuses a term that is not finite") {
  ExactSum sum;
  CHECK_THROWS_AS(sum.add(HUGE_VAL), std::logic_error);
  CHECK_THROWS_AS(sum.add(std::nan("")), std::logic_error);
}

}  // namespace
}  // namespace sgdphase
