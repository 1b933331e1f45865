#pragma once

#include <filesystem>

#include "sgdphase/run/scheduler.hpp"

namespace sgdphase {

/// How a run went. Known on rank 0 only.
struct RunSummary {
  bool finished = false;
  double computing_seconds = 0;  ///< Over all ranks.
};

/// Does the work that `stored` lacks, until it is finished, a stop is requested on any rank or
/// `time_limit` seconds have passed. Collective; only rank 0's `stored` and `time_limit` count.
/// A failure ends the process.
RunSummary dispatch(const Grid& grid, const Model& model, const std::filesystem::path& output,
                    ResumeState stored, double time_limit);

}  // namespace sgdphase
