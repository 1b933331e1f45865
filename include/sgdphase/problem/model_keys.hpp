#pragma once

#include <string>
#include <vector>

#include "sgdphase/numeric/basics.hpp"

namespace sgdphase {

/// A number that a model takes from the key model.NAME, and reads with ModelSettings::parameter().
struct Parameter {
  std::string name;  ///< Lower-case letters, digits and _.
  double fallback = 0;
  std::string help;
  double min = -infinity;
  double max = infinity;
  bool whole = false;
};

/// What a model declares about the keys of a sweep.
struct ModelKeys {
  std::vector<Parameter> parameters;
  /// Built-in keys that it ignores, such as "grid.depth" or "model.width".
  std::vector<std::string> unused;
};

}  // namespace sgdphase
