#pragma once

#include "sgdphase/store/result_file.hpp"

namespace sgdphase {

/// How many cells deserve a second look.
struct Warnings {
  Count missing = 0;
  Count skipped = 0;  ///< Ensembles.
  Count violations = 0;
  Count step_matters = 0;
  Count unreliable_rare = 0;
};

/// The last pass of a run, by one rank. Stores the critical η of every finished site, which takes
/// the cells of many workers.
Warnings conclude(ResultFile& results, const PathSettings& settings);

}  // namespace sgdphase
