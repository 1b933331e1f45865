#include "sgdphase/config/one_cell.hpp"

#include <fmt/core.h>

#include "sgdphase/config/keys.hpp"
#include "sgdphase/config/text.hpp"

namespace sgdphase {

void require_one_cell(const Axes& axes) {
  std::vector<std::string> choices;
  std::vector<std::string> options;
  const auto consider = [&](const char* name, const std::vector<double>& values) {
    if (values.size() == 1) return;
    choices.push_back(fmt::format("grid.{} is {}", name, axis_in_brief(values)));
    options.push_back(fmt::format("--grid.{} {}", name, values[values.size() / 2]));
  };
  consider("eta", axes.eta);
  consider("r", axes.r);
  consider("N", axes.N);
  consider("gamma", axes.gamma);
  consider("depth", {axes.depth.begin(), axes.depth.end()});
  if (options.empty()) return;
  throw InputError(fmt::format("this command takes one cell, but {}. Choose one, as in {}",
                               joined(choices, "; "), joined(options, " ")));
}

std::string axis_in_brief(const std::vector<double>& values) {
  if (values.size() <= 6) return list_text(values);
  return fmt::format("{}, ..., {} ({} values)", values.front(), values.back(), values.size());
}

}  // namespace sgdphase
