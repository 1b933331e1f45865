#include "sgdphase/numeric/replicas.hpp"

#include <doctest/doctest.h>

#include <random>

namespace sgdphase {
namespace {

TEST_CASE("replicas' limits cover a lognormal mean, or are withheld") {
  std::mt19937_64 random(3);
  for (const int count : {8, 24, 80}) {
    for (const double spread : {0.1, 0.5, 1.0, 1.5, 2.0}) {
      std::lognormal_distribution<double> law(-square(spread) / 2, spread);
      constexpr int repeats = 1000;
      int given = 0;
      int missed = 0;
      for (int repeat = 0; repeat < repeats; ++repeat) {
        Replicas replicas;
        for (int k = 0; k < count; ++k) replicas.add(1e-27 * law(random));
        const auto limits = replicas.limits(0.05);
        given += limits.has_value();
        missed += limits && (1e-27 < limits->lower || limits->upper < 1e-27);
      }
      CHECK(missed <= 0.05 * repeats);
      if (spread <= 1) CHECK(given > 0.9 * repeats);
    }
  }
}

TEST_CASE("replicas give no limits if they are few, often 0, or outweighed by one") {
  const auto limits_of = [](std::initializer_list<double> estimates) {
    Replicas replicas;
    for (const double estimate : estimates) replicas.add(estimate);
    return replicas.limits(0.05);
  };
  CHECK(limits_of({1, 2, 1, 2, 1, 2, 1, 2}).has_value());
  CHECK_FALSE(limits_of({1, 2, 1, 2, 1, 2, 1}).has_value());
  CHECK_FALSE(limits_of({1, 2, 1, 2, 1, 2, 0, 0}).has_value());
  CHECK_FALSE(limits_of({1, 2, 1, 2, 1, 2, 1, 30}).has_value());
}

}  // namespace
}  // namespace sgdphase
