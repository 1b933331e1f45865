#pragma once

#include "sgdphase/grid/grid.hpp"
#include "sgdphase/numeric/stopwatch.hpp"

namespace sgdphase {

/// All that takes time in a worker, so that the scheduling can also run in virtual time.
class Engine {
 public:
  virtual ~Engine() = default;
  virtual Enclosure ball(Count ball) = 0;
  /// `ensemble` is the grid's of this `index`, or a probe beside that. Nothing if interrupted.
  virtual std::optional<Tally> paths(Count index, const Ensemble& ensemble, Count first,
                                     Count count) = 0;
  virtual bool interrupted() const = 0;
  virtual double now() const = 0;  ///< In seconds.
};

/// Keeps the landscape and the simulator of the latest site.
class ModelEngine : public Engine {
 public:
  ModelEngine(const Grid& grid, KeepGoing keep_going);

  Enclosure ball(Count ball) override;
  std::optional<Tally> paths(Count index, const Ensemble& ensemble, Count first,
                             Count count) override;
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
