#include "sgdphase/config/weights.hpp"

#include <doctest/doctest.h>

#include <sstream>

#include "refusal.hpp"

namespace sgdphase {
namespace {

std::vector<double> weights_from(const std::string& bytes, const NetworkShape& shape) {
  std::istringstream text(bytes);
  const WeightsFile file = read_weights(text);
  check_weights_layout(file, shape);
  return file.numbers;
}

}  // namespace

TEST_CASE("weights may be laid out as their matrices are, or in one row or column") {
  for (const std::string text : {
           "# W1\n0 2 3\n4 0.5 6\n\n# W2\n7 8\n",
           "0,2,3\n4,0.5,6\n7\n8\n",
           "0\n2\n3\n4\n0.5\n6\n7 8\n",
           "w\n0\n2\n3\n4\n0.5\n6\n7\n8\n",
           "0;2;3;4;0,5;6;7;8\n",
       }) {
    CAPTURE(text);
    CHECK(weights_from(text, {3, 2, 2}) == std::vector<double>{0, 2, 3, 4, 0.5, 6, 7, 8});
  }
  CHECK(weights_from("1 2\n3 4\n5 6\n", {2, 2, 2}).size() == 6);
  CHECK(weights_from("1 2\n3\n4\n", {1, 2, 2}).size() == 4);  // Transposing changes nothing.
}

TEST_CASE("weights whose layout shows another order are refused") {
  const auto refused = [](const char* text, NetworkShape shape, const char* message) {
    check_refusal([&] { weights_from(text, shape); }, message);
  };
  refused("1 4\n2 5\n3 6\n7\n8\n", {3, 2, 2}, "transposed layers, 3 × 2 first");
  refused("1 4\n2 5\n3 6\n7 8\n", {3, 2, 2}, "transposed");
  refused("1 3\n2 4\n5\n6\n", {2, 2, 2}, "transposed");
  refused("1 2\n3 5\n4 6\n7\n8\n", {1, 2, 3}, "transposed");
  refused("0\n1.5\n2.5\n", {1, 1, 2}, "pandas's header");
  refused("0,1\n1.5,2.5\n", {1, 1, 2}, "pandas's header");
  refused(",0\n0,1.5\n1,2.5\n", {1, 1, 2}, "pandas's header");
  refused("1,2\n3,x\n", {1, 2, 2}, "line 2, column 2");
}

}  // namespace sgdphase
