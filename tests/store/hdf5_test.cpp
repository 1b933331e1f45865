#include "sgdphase/store/hdf5.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

namespace sgdphase {
namespace {

TEST_CASE("any range of positions is written and read back, and nothing beside it") {
  const auto path =
      std::filesystem::temp_directory_path() / ("sgdphase-" + std::to_string(getpid()));
  auto file = hdf5::File::create(path);
  std::filesystem::remove(path);
  file.add_axis("x", "", hdf5::Type::real, {1, 2, 3});
  file.add_axis("y", "", hdf5::Type::real, {1});
  file.add_axis("z", "", hdf5::Type::real, {1, 2});
  file.add_axis("w", "", hdf5::Type::count, {1, 2, 3, 4});
  const std::vector<std::string> axes{"x", "y", "z", "w"};
  auto variable = file.add_variable("v", "", hdf5::Type::count, axes, -1);
  CHECK(variable.shape() == std::vector<Count>{3, 1, 2, 4});
  CHECK(file.axes_of(variable) == axes);
  const std::vector<std::string> others{"w", "x"};
  CHECK(file.axes_of(file.add_variable("u", "", hdf5::Type::real, others, 0)) == others);
  CHECK(file.axes_of(file.variable("z")) == std::vector<std::string>{"z"});

  std::vector<Count> expected(24, -1);
  Count next = 0;
  for (Count first = 0; first < 24; ++first) {
    for (Count count = 0; first + count <= 24; ++count, next += 24) {
      std::vector<Count> values(count);
      std::iota(values.begin(), values.end(), next);
      variable.write(first, values);
      std::ranges::copy(values, expected.begin() + first);
      REQUIRE(variable.read<Count>() == expected);
      REQUIRE(variable.read<Count>(first, count) == values);
    }
  }
  CHECK_THROWS(variable.read<Count>(20, 5));
}

}  // namespace
}  // namespace sgdphase
