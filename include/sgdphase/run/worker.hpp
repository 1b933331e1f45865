#pragma once

#include <mutex>

#include "sgdphase/grid/records.hpp"
#include "sgdphase/run/engine.hpp"
#include "sgdphase/run/work_unit.hpp"

namespace sgdphase {

/// Computes units. One thread may call perform() while another calls take_finished().
class Worker {
 public:
  Worker(const Grid& grid, Engine& engine) : grid_(grid), engine_(engine) {}

  Report perform(const WorkUnit& unit);
  /// The results that wait to be written.
  std::vector<Records> take_finished();

 private:
  Report enclose_balls(const Task& task);
  Report run_ensembles(const WorkUnit& unit);
  Report run_block(const Task& task);
  Report run_probe(const Task& task);
  bool complete(Count ensemble, Tally& tally, const Task& task, Effort& effort);
  Count first_block(const Task& task) const;
  bool add_paths(Count ensemble, Count first, Count count, Tally& tally, Effort& effort);
  bool may_start(const Task& task, Count finished) const;
  double unit_seconds() const { return engine_.now() - unit_start_; }

  const Grid& grid_;
  Engine& engine_;
  double unit_start_ = 0;
  Count network_ = -1;                    ///< The latest problem and depth,
  std::optional<double> costliest_path_;  ///< and the most seconds that a path has taken there.
  std::mutex finished_mutex_;
  std::vector<Records> finished_;
};

}  // namespace sgdphase
