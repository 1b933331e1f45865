#include "sgdphase/run/worker.hpp"

#include <utility>

namespace sgdphase {
namespace {

/// The run of records that `position` continues.
template <class Records>
Records& records_ending_at(std::vector<Records>& runs, const Grid& grid, Count position) {
  if (runs.empty() || runs.back().end() != position) runs.emplace_back(grid, position);
  return runs.back();
}

}  // namespace

Report Worker::perform(const WorkUnit& unit) {
  unit_start_ = engine_.now();
  Report report = unit.head.work == Work::balls       ? enclose_balls(unit.head)
                  : unit.head.work == Work::ensembles ? run_ensembles(unit)
                                                      : run_block(unit.head);
  report.head.seconds = unit_seconds();
  report.head.interrupted = engine_.interrupted();
  return report;
}

Finished Worker::take_finished() {
  const std::scoped_lock lock(finished_mutex_);
  return std::exchange(finished_, {});
}

bool Worker::may_start(const Task& task, Count finished) const {
  return finished == 0 ||
         (finished < task.count && unit_seconds() < task.seconds && !engine_.interrupted());
}

Report Worker::enclose_balls(const Task& task) {
  Report report;
  for (Count& k = report.head.finished; may_start(task, k); ++k) {
    const Count ball = task.first + k;
    report.balls.push_back(engine_.ball(ball));
    const std::scoped_lock lock(finished_mutex_);
    records_ending_at(finished_.balls, grid_, ball).append(grid_, report.balls.back());
  }
  return report;
}

Report Worker::run_ensembles(const WorkUnit& unit) {
  const Task& task = unit.head;
  const Count words = grid_.tally_words();
  Report report;
  for (Count& k = report.head.finished; may_start(task, k); ++k) {
    const Count ensemble = task.first + k;
    Tally tally = grid_.tally(std::span(unit.tallies).subspan(k * words, words));
    if (!complete(ensemble, tally, task, report.head)) {
      report.tallies = tally.words();
      break;
    }
    const Count site = ensemble / grid_.etas - task.first / grid_.etas;
    const auto balls = std::span(unit.balls).subspan(site * grid_.radii, grid_.radii);
    const std::scoped_lock lock(finished_mutex_);
    records_ending_at(finished_.ensembles, grid_, ensemble).append(grid_, tally, balls);
  }
  return report;
}

/// Neighbouring ensembles can differ in cost by hundreds of times, so expect the worst yet seen.
Count Worker::first_block(int depth, const Task& task) const {
  constexpr Count most_paths_unseen = 1024;
  const auto cost = costliest_path_.find(depth);
  if (cost == costliest_path_.end() || task.seconds == 0) return fewest_paths;
  return std::min(block_size(task.seconds, cost->second), most_paths_unseen);
}

/// False if the ensemble turns out too costly for one unit, and is better shared among the ranks.
bool Worker::complete(Count ensemble, Tally& tally, const Task& task, Effort& effort) {
  const int depth = grid_.site(ensemble / grid_.etas).depth;
  Count block = first_block(depth, task);
  effort.paths = 0;
  effort.path_seconds = 0;
  while (const Count missing = grid_.wanted(ensemble, tally) - tally.totals.paths) {
    if (effort.paths > 0 && (missing > block || unit_seconds() > 2 * task.seconds)) return false;
    if (!add_paths(ensemble, tally.totals.paths, std::min(block, missing), tally, effort))
      return false;
    const double cost = effort.path_seconds / effort.paths;
    costliest_path_[depth] = std::max(costliest_path_[depth], cost);
    block = block_size(task.seconds, cost);
  }
  return true;
}

Report Worker::run_block(const Task& task) {
  Report report;
  Tally tally = grid_.no_paths();
  if (add_paths(task.ensemble, task.first, task.count, tally, report.head)) {
    report.head.finished = task.count;
    report.tallies = tally.words();
  }
  return report;
}

/// False if interrupted.
bool Worker::add_paths(Count ensemble, Count first, Count count, Tally& tally, Effort& effort) {
  const double start = engine_.now();
  const auto block = engine_.paths(ensemble, first, count);
  if (!block) return false;
  tally += *block;
  effort.paths += count;
  effort.path_seconds += engine_.now() - start;
  return true;
}

}  // namespace sgdphase
