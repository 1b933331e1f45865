#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "sgdphase/run/scheduler.hpp"

namespace sgdphase {

/// Leaves at `path` a result file for `grid` that holds all the work of the file that was there,
/// and returns what need not be computed again. A file that has to change shape, or is damaged, is
/// rebuilt and replaced in one step.
///
/// Throws InputError, and touches nothing, if the sweep would change the meaning of stored results
/// or drop some, unless `overwrite` is set.
ResumeState prepare_result(const std::filesystem::path& path, const Grid& grid,
                           std::set<std::string> instruction_sets, bool overwrite);

/// Where prepare_result() keeps the old file if more paths or radii reopen its finished cells.
std::filesystem::path backup_path(const std::filesystem::path& path);

}  // namespace sgdphase
