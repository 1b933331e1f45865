#include "sgdphase/config/one_cell.hpp"

#include <fmt/core.h>

#include "sgdphase/config/text.hpp"

namespace sgdphase {

void require_one_cell(const Spec& spec, Scope scope) {
  std::vector<std::string> choices;
  std::vector<std::string> options;
  for (const Axis& axis : spec.axes) {
    if (axis.size() == 1 || (axis.scope & scope) == 0) continue;
    choices.push_back(fmt::format("{} is {}", axis.key, axis.in_brief()));
    options.push_back(fmt::format("--{} {}", axis.key, axis.text(axis.size() / 2)));
  }
  if (options.empty()) return;
  throw InputError(fmt::format("this command takes one cell, but {}. Choose one, as in {}",
                               joined(choices, "; "), joined(options, " ")));
}

}  // namespace sgdphase
