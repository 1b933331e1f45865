#include "sgdphase/numeric/quantile_sketch.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>
#include <stdexcept>

namespace sgdphase {
namespace {

constexpr int decades = 15;

std::vector<std::int64_t> words_of(const QuantileSketch& sketch) {
  std::vector<std::int64_t> words(sketch.word_count());
  sketch.write(words);
  return words;
}

/// Zeros, a tight cluster, and values of either sign that are spread over `spread` decades.
std::vector<double> mixture(std::mt19937_64& random, double spread) {
  std::uniform_real_distribution<double> uniform;
  const double scale = std::pow(10, 400 * uniform(random) - 250);
  const double sign = random() % 4 == 0 ? -1 : 1;
  std::vector<double> values(1 + random() % 8000);
  for (double& value : values) {
    const auto kind = random() % 20;
    value = kind == 0  ? 0
            : kind < 7 ? scale * (1 + 1e-3 * uniform(random))
                       : sign * scale * std::pow(10, spread * (uniform(random) - 0.5));
  }
  return values;
}

TEST_CASE("a sketch's quantiles are right to 2% and its mean to rounding") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 45; ++trial) {
    std::vector<double> values = mixture(random, trial % decades + 0.9);
    QuantileSketch sketch(decades);
    for (const double value : values) sketch.add(value);
    std::ranges::sort(values);
    const double mean = std::accumulate(values.begin(), values.end(), 0.0L) / values.size();
    CHECK(std::abs(sketch.mean() - mean) <= 1e-12 * std::abs(mean));
    for (const double share : {0.0, 0.01, 0.1, 0.37, 0.5, 0.9, 1.0}) {
      const double rank = share * (values.size() - 1);
      const double exact =
          std::lerp(values[std::floor(rank)], values[std::ceil(rank)], std::fmod(rank, 1));
      CHECK(std::abs(sketch.quantile(share) - exact) <= 0.02 * std::abs(exact));
    }
  }
}

TEST_CASE("a sketch has the same words in any order and grouping, and reads them back") {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 30; ++trial) {
    std::vector<double> values = mixture(random, 3 * trial);
    QuantileSketch in_order(decades);
    for (const double value : values) in_order.add(value, 2);
    std::vector groups(5, QuantileSketch(decades));
    for (int copy = 0; copy < 2; ++copy) {
      std::ranges::shuffle(values, random);
      for (const double value : values) groups[std::countr_zero(random() << 2U) / 3 % 5].add(value);
    }
    QuantileSketch merged(decades);
    for (const QuantileSketch& group : groups) {
      QuantileSketch copy(decades);
      copy.read(words_of(group));
      merged += copy;
    }
    CHECK(words_of(merged) == words_of(in_order));
  }
}

TEST_CASE("a sketch of nothing is zeros, and one of a single value is exact") {
  QuantileSketch sketch(decades);
  CHECK(words_of(sketch) == std::vector<std::int64_t>(sketch.word_count()));
  CHECK(std::isnan(sketch.quantile(0.5)));
  sketch.add(6.25, 1'000'000'000);
  CHECK(sketch.quantile(0.1) == 6.25);
  CHECK_THROWS_AS(sketch.add(infinity), std::logic_error);
  CHECK(sketch.count() == 1'000'000'000);
}

}  // namespace
}  // namespace sgdphase
