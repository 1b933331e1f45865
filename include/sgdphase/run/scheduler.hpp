#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "sgdphase/run/work_unit.hpp"

namespace sgdphase {

/// Work that has no records yet: the paths so far of an ensemble, or the state of a search.
struct Checkpoint {
  enum class Kind { tally, search } kind;
  Count item;
  std::vector<Count> words;
};

/// The master's decisions, free of messages, files and clocks. `now` is the age of the run.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  /// Nothing if all remaining work waits for a report.
  virtual std::optional<WorkUnit> next(double now) = 0;
  /// Returns a checkpoint if one is due.
  virtual std::optional<Checkpoint> receive(const Task& task, const Report& report, double now) = 0;
  /// For the end of an interrupted run, when every unit has been reported.
  virtual std::vector<Checkpoint> checkpoints() const = 0;

  virtual bool finished() const = 0;
  virtual Count cells_done() const = 0;
  /// The share of this run's work that is done.
  virtual double share_done() const = 0;
};

/// The seconds of a unit: a small share of the run so far, so that the last units leave a small
/// tail. The floor limits the master to some 4,000 messages a second, and the ceiling limits what a
/// kill can lose. Between those, lanes should idle for a small share of it, given their `drain`.
inline double time_slice(double now, int ranks, double drain = 0) {
  return std::min(std::max({now / 64, 0.1, ranks / 4000.0, 20 * drain}), 5.0);
}

/// What the blocks of some paths have cost so far.
struct PathCost {
  Count paths = 0;
  double seconds = 0;
  double drain = 0;  ///< The longest.

  void add(const Effort& effort) {
    paths += effort.paths;
    seconds += effort.path_seconds;
    drain = std::max(drain, effort.drain_seconds);
  }

  /// How many of the `missing` paths to hand out. If work is `scarce`, some stay for every rank.
  Count next_block(Count missing, double now, int ranks, bool scarce) const {
    const double cost = seconds / std::max<Count>(paths, 1);
    // A few paths say little about the cost of many.
    Count count = std::min(block_size(time_slice(now, ranks, drain), cost), 16 * (paths + 1));
    if (scarce) {
      const auto worth_a_message =
          static_cast<Count>(time_slice(0, ranks) / 8 / std::max(cost, 1e-12));
      count = std::min(count, std::max({missing / ranks, worth_a_message, fewest_paths}));
    }
    return missing < count + count / 4 ? missing : count;
  }
};

}  // namespace sgdphase
