#include "sgdphase/numeric/shape.hpp"

#include <algorithm>

namespace sgdphase {

void Shape::add(std::string name, Count length) {
  for (Dimension& slower : dimensions_) slower.stride *= length;
  dimensions_.push_back({std::move(name), length});
  size_ *= length;
}

std::vector<std::string> Shape::names() const {
  std::vector<std::string> names(dimensions_.size());
  std::ranges::transform(dimensions_, names.begin(), &Dimension::name);
  return names;
}

const Shape::Dimension* Shape::find(std::string_view name) const {
  const auto found = std::ranges::find(dimensions_, name, &Dimension::name);
  return found == dimensions_.end() ? nullptr : &*found;
}

Shape Shape::without(const Shape& other) const {
  Shape rest;
  for (const Dimension& dimension : dimensions_) {
    if (other.find(dimension.name) == nullptr) rest.add(dimension.name, dimension.length);
  }
  return rest;
}

bool Shape::starts_with(const Shape& items) const {
  const auto difference =
      std::ranges::mismatch(items.dimensions_, dimensions_, {}, &Dimension::name, &Dimension::name);
  return difference.in1 == items.dimensions_.end();
}

std::vector<Count> Shape::positions(const Shape& items, Count first, Count count) const {
  const Shape further = without(items);
  const std::vector<Count> offsets = project(further, 0, further.size());
  std::vector<Count> positions;
  positions.reserve(count * further.size());
  for (const Count corner : project(items, first, count)) {
    for (const Count offset : offsets) positions.push_back(corner + offset);
  }
  return positions;
}

std::vector<Count> Shape::project(const Shape& items, Count first, Count count) const {
  std::vector<Count> corners(count);
  for (const Dimension& theirs : items.dimensions_) {
    const Dimension* const mine = find(theirs.name);
    if (mine == nullptr || theirs.length == 1) continue;
    // Counting spares a division for each position.
    Count index = theirs.index(first);
    Count left = theirs.stride - first % theirs.stride;
    for (Count& corner : corners) {
      corner += index * mine->stride;
      if (--left > 0) continue;
      left = theirs.stride;
      if (++index == theirs.length) index = 0;
    }
  }
  return corners;
}

}  // namespace sgdphase
