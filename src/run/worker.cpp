#include "sgdphase/run/worker.hpp"

#include <utility>

namespace sgdphase {

Report Worker::perform(const WorkUnit& unit) {
  unit_start_ = engine_.now();
  const Work work = unit.head.work;
  Report report = work == Work::balls   ? enclose_balls(unit.head)
                  : work == Work::paths ? run_block(unit.head)
                  : work == Work::probe ? run_probe(unit.head)
                                        : run_ensembles(unit);
  report.head.seconds = unit_seconds();
  report.head.interrupted = engine_.interrupted();
  return report;
}

std::vector<Records> Worker::take_finished() {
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
    records_ending_at(finished_, grid_, Record::ball, ball).append_ball(report.balls.back());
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
      report.head.gave_back = true;
      report.tallies = tally.words();
      break;
    }
    const Count site = grid_.site_of(ensemble) - grid_.site_of(task.first);
    const auto balls = std::span(unit.balls).subspan(site * grid_.radii, grid_.radii);
    const std::scoped_lock lock(finished_mutex_);
    records_ending_at(finished_, grid_, Record::ensemble, ensemble).append_ensemble(tally, balls);
  }
  return report;
}

/// Neighbouring ensembles can differ in cost by hundreds of times, so expect the worst yet seen.
Count Worker::first_block(const Task& task) const {
  constexpr Count max_paths_unseen = 1024;
  if (!costliest_path_ || task.share_at_once) return fewest_paths;
  return std::min(block_size(task.seconds, *costliest_path_), max_paths_unseen);
}

/// False if the ensemble turns out too costly for one unit, and is better shared among the ranks.
bool Worker::complete(Count ensemble, Tally& tally, const Task& task, Effort& effort) {
  const GridSettings& axes = grid_.spec().grid;
  const Count network = grid_.site_of(ensemble) / std::ssize(axes.gamma) / std::ssize(axes.N);
  if (std::exchange(network_, network) != network) costliest_path_.reset();
  // Without noise, one path stands for a block of any size.
  const bool one_path = grid_.ensemble(ensemble).deterministic();
  Count block = one_path ? grid_.spec().paths.count : first_block(task);
  effort.paths = 0;
  effort.path_seconds = 0;
  while (const Count missing = grid_.wanted(ensemble, tally) - tally.totals.paths) {
    const bool too_long =
        task.share_at_once || missing > block || unit_seconds() > 2 * task.seconds;
    if (effort.paths > 0 && too_long) return false;
    if (!add_paths(ensemble, tally.totals.paths, std::min(block, missing), tally, effort))
      return false;
    if (one_path) continue;
    const double cost = effort.path_seconds / effort.paths;
    costliest_path_ = std::max(costliest_path_.value_or(0), cost);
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

Report Worker::run_probe(const Task& task) {
  const Probe& probe = task.probe;
  const auto block =
      engine_.paths(probe.neighbour(grid_), probe.ensemble(grid_), task.first, task.count);
  if (!block) return {};
  return {{.finished = task.count,
           .paths = task.count,
           .path_seconds = unit_seconds(),
           .events = probe.counts(grid_, *block),
           .steps = block->totals.steps},
          {},
          {}};
}

/// False if interrupted.
bool Worker::add_paths(Count ensemble, Count first, Count count, Tally& tally, Effort& effort) {
  const double start = engine_.now();
  const auto block = engine_.paths(ensemble, grid_.ensemble(ensemble), first, count);
  if (!block) return false;
  tally += *block;
  effort.paths += count;
  effort.path_seconds += engine_.now() - start;
  return true;
}

}  // namespace sgdphase
