#pragma once

#include <filesystem>
#include <memory>

#include "sgdphase/run/scheduler.hpp"

namespace sgdphase {

/// How a run went. Known on rank 0 only.
struct RunSummary {
  bool finished = false;
  double computing_seconds = 0;  ///< Over all ranks.
};

/// Does the work that rank 0's `scheduler` hands out, until it is finished, a stop is requested on
/// any rank or `time_limit` seconds have passed there. Collective; the other ranks need no
/// scheduler. A failure ends the process.
RunSummary dispatch(const std::shared_ptr<const Grid>& grid, const std::filesystem::path& output,
                    Scheduler* scheduler, double time_limit);

}  // namespace sgdphase
