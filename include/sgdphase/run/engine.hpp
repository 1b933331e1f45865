#pragma once

#include "sgdphase/ensemble/block.hpp"
#include "sgdphase/grid/grid.hpp"
#include "sgdphase/numeric/stopwatch.hpp"

namespace sgdphase {

/// All that takes time in a worker, so that the scheduling can also run in virtual time.
class Engine {
 public:
  virtual ~Engine() = default;
  virtual Enclosure ball(Count ball) = 0;
  /// The first block is of the grid's ensemble `index`, or of a probe beside that, and the others
  /// are of those that follow it. False if interrupted.
  virtual bool paths(Count index, const BlockQueue& queue) = 0;
  virtual bool interrupted() const = 0;
  virtual double now() const = 0;  ///< In seconds.
};

/// Keeps the landscape and the simulator of the latest site.
class ModelEngine : public Engine {
 public:
  ModelEngine(const Grid& grid, KeepGoing keep_going);

  Enclosure ball(Count ball) override;
  bool paths(Count index, const BlockQueue& queue) override;
  bool interrupted() const override { return !keep_going_(); }
  double now() const override { return time_.seconds(); }

 private:
  template <class Part>
  struct AtSite {
    Count site = -1;
    std::shared_ptr<const Problem> problem;  ///< Which must outlive the part.
    std::unique_ptr<Part> part;
  };

  template <class Part>
  const Part& part_at(Count site, AtSite<Part>& latest,
                      std::unique_ptr<Part> (Model::*make)(Site) const);

  const Grid& grid_;
  Problems problems_;
  KeepGoing keep_going_;
  Stopwatch time_;
  AtSite<Landscape> landscape_;
  AtSite<Simulator> simulator_;
};

}  // namespace sgdphase
