#pragma once

#include "sgdphase/store/result_file.hpp"
#include "sgdphase/store/result_reader.hpp"

// Boundaries take the cells of many workers, so one rank reads those back from the file.

namespace sgdphase {

/// For grid.locate on a finished grid: one search a target, which goes on from the stored one if
/// that began in the same way.
std::vector<Search> read_searches(const ResultReader& stored, const Grid& grid);

/// Writes the boundaries of every curve whose cells are done and whose searches have ended.
void write_boundaries(const ResultReader& stored, const Grid& grid, ResultFile& results);

}  // namespace sgdphase
