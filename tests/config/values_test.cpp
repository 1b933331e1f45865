#include "sgdphase/config/values.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "refusal.hpp"
#include "sgdphase/config/keys.hpp"

namespace sgdphase {

TEST_CASE("an axis is sorted, rounded and without repeats") {
  const std::vector<std::pair<const char*, std::vector<double>>> axes{
      {"lin(0.1, 0.3, 3)", {0.1, 0.2, 0.3}},
      {"lin(1.3, 0, 4)", {0, 0.433333333333, 0.866666666667, 1.3}},
      {"LOG (1e-4,1e-1,4)", {1e-4, 1e-3, 1e-2, 1e-1}},
      {"5, 2..4, lin(3, 3, 1), +1e1,", {2, 3, 4, 5, 10}},
      {"[0.30000000000000004, '0.3']", {0.3}},
      {"0,1e-3,0.5", {0, 1e-3, 0.5}},
      {"1,2", {1, 2}}};
  for (const auto& [text, values] : axes) CHECK(read_axis(text) == values);
  CHECK_FALSE(std::signbit(read_axis("-0")[0]));
}

TEST_CASE("other lists keep their order and their digits") {
  CHECK(read_reals("1,0,0.30000000000000004, log(1, 0.01, 3)") ==
        std::vector<double>{1, 0, 0.1 + 0.2, 1, 0.1, 0.01});
}

TEST_CASE("a faulty axis is refused with its cause") {
  const std::vector<std::pair<const char*, const char*>> faults{
      {"nan", "not a finite"},
      {"1e200", "at most 1e100"},
      {"1e999", "not a number"},
      {"0.1 0.2", "lists take commas"},
      {"0.1;0.2", "lists take commas"},
      {"1,,2", "'' is not a number"},
      {"0,5", "comma inside a number"},
      {"0,1, 0,2", "comma inside a number"},
      {"1,000", "comma inside a number"},
      {"log(-4, -1, 4)", "not their exponents"},
      {"lin(0, 1)", "neither lin"},
      {"lin(0, 1, 3", "neither lin"},
      {"exp(0, 1, 3)", "neither lin"},
      {"lin(0, 1, 1)", "at least 2"},
      {"lin(0, 1, 1e12)", "above the limit"},
      {"1..900000, 1..900000", "longer than the limit"},
      {"6..2", "at least 6"},
      {"0.5..2", "whole number"},
      {"[]", "empty"}};
  for (const auto& fault : faults) check_refusal([&] { read_axis(fault.first); }, fault.second);
}

TEST_CASE("whole numbers are exact in any spelling") {
  CHECK(read_whole("1e4", 0, 10000) == 10000);
  CHECK(read_whole("12.0", 0, 100) == 12);
  CHECK(read_whole("18446744073709551615", 0, UINT64_MAX) == UINT64_MAX);
  check_refusal([] { read_whole("-1", 0, UINT64_MAX); }, "not a whole number of at least 0");
  check_refusal([] { read_whole("2.5", 2, 9); }, "not a whole number of at least 2");
  check_refusal([] { read_whole("1e30", 0, UINT64_MAX); }, "above the limit");
}

TEST_CASE("an axis reads back from its text, and refining it keeps its values") {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> exponent(-12, 3);
  for (int trial = 0; trial < 200; ++trial) {
    const std::string ends =
        list_text({std::pow(10, exponent(random)), std::pow(10, exponent(random))});
    const std::string call = (trial % 2 == 0 ? "lin(" : "log(") + ends + ", ";
    const int n = 2 + random() % 30;
    const std::vector<double> coarse = read_axis(call + std::to_string(n) + ")");
    const std::vector<double> fine = read_axis(call + std::to_string(3 * n - 2) + ")");
    REQUIRE(coarse.size() == n);
    CHECK(read_axis(list_text(coarse)) == coarse);
    for (int i = 0; i < n; ++i) CHECK(fine[3 * i] == coarse[i]);
  }
}

}  // namespace sgdphase
