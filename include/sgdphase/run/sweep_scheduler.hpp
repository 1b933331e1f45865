#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "sgdphase/grid/grid.hpp"
#include "sgdphase/run/scheduler.hpp"

namespace sgdphase {

/// What a result file already holds.
struct ResumeState {
  std::vector<std::optional<Enclosure>> balls;
  std::vector<bool> done;  ///< One an ensemble.

  static ResumeState nothing(const GridSize& size);
};

/// Schedules the balls and ensembles of the grid.
///
/// Costs are not predicted. A worker gets a run of balls or ensembles and a slice of time, and
/// gives back what is left when that is over. An ensemble that outlasts a slice becomes shared: its
/// paths go to any rank in blocks, which are merged here, and a last unit has it written.
class SweepScheduler final : public Scheduler {
 public:
  SweepScheduler(const Grid& grid, ResumeState stored, int ranks);

  std::optional<WorkUnit> next(double now) override;
  std::optional<Checkpoint> receive(const Task& task, const Report& report, double now) override;
  std::vector<Checkpoint> checkpoints() const override;

  bool finished() const override { return ensembles_.left == 0; }
  Count cells_done() const override { return (grid_.ensembles() - ensembles_.left) * grid_.radii; }
  /// By the mean costs so far.
  double share_done() const override;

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
    void settle(const Task& task, const Effort& effort);
  };

  struct Shared {
    Tally tally;                   ///< Of paths 0 to n − 1.
    std::map<Count, Tally> ahead;  ///< Blocks that came early, by their first path.
    Count issued = 0;
    Count wanted = 0;
    PathCost cost;
    double saved_at = 0;
  };

  double slice(double now) const { return time_slice(now, ranks_, drain_); }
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
  double drain_ = 0;  ///< The longest of late.
  Backlog balls_;
  Backlog ensembles_;
  std::vector<Count> missing_balls_;  ///< One a site.
  std::map<Count, Shared> shared_;
  std::set<Count> wanting_;  ///< The shared ensembles that have a unit to hand out.
};

}  // namespace sgdphase
