#include "sgdphase/config/time_limit.hpp"

#include <doctest/doctest.h>

#include "sgdphase/problem/input_error.hpp"

namespace sgdphase {
namespace {

TEST_CASE("time limits come in seconds, with a unit, or as SLURM writes them") {
  CHECK(parse_time_limit("0.5") == 0.5);
  CHECK(parse_time_limit("1e-3") == 1e-3);
  CHECK(parse_time_limit("15m") == 900);
  CHECK(parse_time_limit("1.5h") == 5400);
  CHECK(parse_time_limit("01:30:09") == 5409);
  CHECK(parse_time_limit("2-00:00:01") == 172801);
  CHECK(parse_time_limit("30:00") == 1800);
  CHECK(parse_time_limit("2-12") == 216000);
  CHECK(parse_time_limit("1-00:01") == 86460);
  for (const char* text :
       {"", "0", "-5", "nan", "inf", "10:", "0:00", "1:2-3", "1:2:3:4", "5 parsecs", "h"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(parse_time_limit(text), InputError);
  }
}

}  // namespace
}  // namespace sgdphase
