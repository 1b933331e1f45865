#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "sgdphase/grid/grid.hpp"
#include "sgdphase/run/work_unit.hpp"

namespace sgdphase {

/// What a result file already holds.
struct ResumeState {
  std::vector<std::optional<Enclosure>> balls;
  std::vector<bool> done;  ///< One an ensemble.

  static ResumeState nothing(const GridSize& size);
};

/// The paths so far of an ensemble that is not finished.
struct Checkpoint {
  Count ensemble;
  std::vector<Count> tally;
};

/// The master's decisions, free of messages, files and clocks. `now` is the age of the run.
///
/// Costs are not predicted. A worker gets a run of balls or ensembles and a slice of time, and
/// gives back what is left when that is over. An ensemble that outlasts a slice becomes shared: its
/// paths go to any rank in blocks, which are merged here, and a last unit has it written.
class Scheduler {
 public:
  Scheduler(const Grid& grid, ResumeState stored, int ranks);

  /// Nothing if all remaining work waits for a report. A unit of ensembles without tallies goes on
  /// from those in the file.
  std::optional<WorkUnit> next(double now);
  /// Returns a checkpoint if one is due.
  std::optional<Checkpoint> receive(const Task& task, const Report& report, double now);
  /// For the end of an interrupted run, when every unit has been reported.
  std::vector<Checkpoint> checkpoints() const;

  bool finished() const { return ensembles_.left == 0; }
  Count cells_done() const { return (grid_.ensembles() - ensembles_.left) * grid_.radii; }
  /// The share of this run's work that is done, by the mean costs so far.
  double share_done() const;

 private:
  /// The balls, or the ensembles.
  struct Backlog {
    std::map<Count, Count> ready;  ///< Runs that can be handed out, from first to end.
    Count unassigned = 0;          ///< Ready or not.
    Count left = 0;                ///< Unfinished.
    Count finished = 0;            ///< In this run.
    double seconds = 0;
    double latest_cost = infinity;  ///< Seconds an item.

    void make_ready(Count first, Count count);
    void settle(const Task& task, const Effort& effort, Count kept);
  };

  struct Shared {
    Tally tally;                   ///< Of paths 0 to n − 1.
    std::map<Count, Tally> ahead;  ///< Blocks that came early, by their first path.
    Count issued = 0;
    Count wanted = 0;
    Count timed_paths = 0;
    double seconds = 0;
    double saved_at = 0;
  };

  double slice(double now) const;
  bool scarce() const { return ensembles_.unassigned < ranks_; }
  Task take_run(Backlog& backlog, Work work, double now) const;
  WorkUnit with_balls(const Task& task) const;
  WorkUnit take_shared(double now);
  void release_site(Count site);
  std::optional<Checkpoint> advance(Count ensemble, const Effort& effort, double now);

  const Grid& grid_;
  ResumeState stored_;
  int ranks_;
  Count longest_run_;
  Backlog balls_;
  Backlog ensembles_;
  std::vector<Count> missing_balls_;  ///< One a site.
  std::map<Count, Shared> shared_;
  std::set<Count> wanting_;  ///< The shared ensembles that have a unit to hand out.
};

}  // namespace sgdphase
