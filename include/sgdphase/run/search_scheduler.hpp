#pragma once

#include <map>
#include <set>

#include "sgdphase/run/scheduler.hpp"

namespace sgdphase {

/// Schedules grid.locate. The searches run here, and their probes' paths go to any rank in blocks.
/// Only as many are under way as keep the ranks busy.
class SearchScheduler final : public Scheduler {
 public:
  /// One search a target.
  SearchScheduler(const GridSize& size, std::vector<Search> searches, int ranks);

  std::optional<WorkUnit> next(double now) override;
  std::optional<Checkpoint> receive(const Task& task, const Report& report, double now) override;
  std::vector<Checkpoint> checkpoints() const override;

  bool finished() const override { return left_ == 0; }
  Count cells_done() const override { return size_.cells(); }
  double share_done() const override;

 private:
  struct Side {
    Count issued = 0;
    std::map<Count, Effort> ahead;  ///< Blocks that came early, by their first path.
    PathCost cost;
  };
  struct Active {
    std::array<Side, Search::sides> sides;
    double saved_at = 0;
  };

  void resume(Count target);
  Checkpoint checkpoint(Count target) const;

  GridSize size_;
  std::vector<Search> searches_;
  int ranks_;
  Count total_;
  Count left_;
  Count next_target_ = 0;
  std::map<Count, Active> active_;
  std::set<std::pair<Count, int>> wanting_;  ///< The probes that have paths to hand out.
};

}  // namespace sgdphase
