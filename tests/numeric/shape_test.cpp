#include "sgdphase/numeric/shape.hpp"

#include <doctest/doctest.h>

#include <random>

namespace sgdphase {
namespace {

bool agree(const Shape& a, Count in_a, const Shape& b, Count in_b) {
  for (const Shape::Dimension& dimension : a.dimensions()) {
    const auto* const other = b.find(dimension.name);
    if (other != nullptr && other->index(in_b) != dimension.index(in_a)) return false;
  }
  return true;
}

TEST_CASE("an item's positions are those that agree with it on every shared dimension") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    Shape array;
    Shape items;
    for (const char* const name : {"a", "b", "c", "d", "e"}) {
      const Count length = 1 + random() % 3;
      if (random() % 3 != 0) array.add(name, length);
      if (random() % 3 != 0) items.add(name, length);
    }
    const Count first = random() % items.size();
    const Count count = 1 + random() % (items.size() - first);
    std::vector<Count> expected;
    for (Count item = first; item < first + count; ++item) {
      for (Count k = 0; k < array.size(); ++k) {
        if (agree(array, k, items, item)) expected.push_back(k);
      }
    }
    REQUIRE(array.positions(items, first, count) == expected);
    if (array.starts_with(items))
      REQUIRE(expected.back() - expected.front() + 1 == std::ssize(expected));
  }
}

}  // namespace
}  // namespace sgdphase
