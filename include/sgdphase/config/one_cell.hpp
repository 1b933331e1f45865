#pragma once

#include "sgdphase/config/spec.hpp"

namespace sgdphase {

/// For the commands that look at one cell. Throws an InputError that shows how to choose one.
void require_one_cell(const Axes& axes);

/// An axis in few words: "0.1, 0.2", or "1e-09, ..., 1 (37 values)".
std::string axis_in_brief(const std::vector<double>& values);

}  // namespace sgdphase
