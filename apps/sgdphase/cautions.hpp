#pragma once

#include <string>
#include <vector>

#include "sgdphase/store/result_reader.hpp"

namespace sgdphase {

/// What in a result deserves a second look, as lines that start with "Note: " or "Warning: ".
std::vector<std::string> cautions(const ResultReader& results);

}  // namespace sgdphase
