#include "sgdphase/config/text.hpp"

#include <doctest/doctest.h>

namespace sgdphase {

TEST_CASE("a word is suggested only if it is near") {
  const std::vector<std::string> keys{"grid.eta", "grid.r", "grid.gamma", "paths.tolerance"};
  for (const char* typed : {"grid.eat", "eta", "paths.ETA", "grid_eta", "grid.etas"}) {
    CHECK(nearest_word(typed, keys) == "grid.eta");
  }
  CHECK(nearest_word("paths.tol", keys) == "paths.tolerance");
  for (const char* typed : {"grid.lr", "grid.x", "grid.learning_rate", "paths.optimizer", ""}) {
    CAPTURE(typed);
    CHECK_FALSE(nearest_word(typed, keys));
  }
}

TEST_CASE("an excerpt is UTF-8, whatever it quotes") {
  CHECK(excerpt("5 °C") == "'5 °C'");
  CHECK(excerpt("5 \xB0 K") == "'5 \uFFFD K'");
}

}  // namespace sgdphase
