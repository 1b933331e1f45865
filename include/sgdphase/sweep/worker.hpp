#pragma once

#include <mutex>

#include "sgdphase/numeric/stopwatch.hpp"
#include "sgdphase/sweep/records.hpp"
#include "sgdphase/sweep/unit.hpp"

namespace sgdphase {

/// Results that wait to be written.
struct Finished {
  std::vector<BallRecords> balls;
  std::vector<EnsembleRecords> ensembles;
};

/// Computes units. One thread may call perform() while another calls take_finished().
class Worker {
 public:
  Worker(const Grid& grid, const Model& model, KeepGoing keep_going);

  Report perform(const Unit& unit);
  Finished take_finished();

 private:
  Report enclose_balls(const Task& task);
  Report run_ensembles(const Unit& unit);
  Report run_block(const Task& task);
  bool complete(Count ensemble, Tally& tally, const Task& task, Effort& effort);
  bool add_paths(Count ensemble, Count first, Count count, Tally& tally, Effort& effort);
  bool may_start(const Task& task, Count finished) const;

  const Grid& grid_;
  const Model& model_;
  KeepGoing keep_going_;
  Stopwatch unit_time_;
  double seconds_per_path_ = infinity;  ///< In the latest block.
  Count simulated_site_ = -1;
  std::unique_ptr<Simulator> simulator_;
  std::mutex finished_mutex_;
  Finished finished_;
};

}  // namespace sgdphase
