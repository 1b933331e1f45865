#include "sgdphase/config/axis.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "sgdphase/config/text.hpp"

namespace sgdphase {

std::string Axis::text(Count index) const {
  if (type == Type::word) return words[index];
  return numbers[index] == infinity ? "full" : fmt::format("{}", numbers[index]);
}

std::string Axis::label(Count index) const {
  return as_utf8(std::filesystem::path(text(index)).filename().native());
}

std::string Axis::in_brief() const {
  if (size() > 6 && type != Type::word) {
    return fmt::format("{}, ..., {} ({} values)", label(0), label(size() - 1), size());
  }
  std::vector<std::string> labels;
  for (Count k = 0; k < size(); ++k) labels.push_back(label(k));
  return joined(labels);
}

}  // namespace sgdphase
