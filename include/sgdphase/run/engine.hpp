#pragma once

#include "sgdphase/grid/grid.hpp"
#include "sgdphase/numeric/stopwatch.hpp"

namespace sgdphase {

/// All that takes time in a worker, so that the scheduling can also run in virtual time.
class Engine {
 public:
  virtual ~Engine() = default;
  virtual Enclosure ball(Count ball) = 0;
  /// Nothing if interrupted.
  virtual std::optional<Tally> paths(Count ensemble, Count first, Count count) = 0;
  virtual bool interrupted() const = 0;
  virtual double now() const = 0;  ///< In seconds.
};

/// Keeps the landscape and the simulator of the latest site.
class ModelEngine : public Engine {
 public:
  ModelEngine(const Grid& grid, const Model& model, KeepGoing keep_going);

  Enclosure ball(Count ball) override;
  std::optional<Tally> paths(Count ensemble, Count first, Count count) override;
  bool interrupted() const override { return !keep_going_(); }
  double now() const override { return time_.seconds(); }

 private:
  const Grid& grid_;
  const Model& model_;
  KeepGoing keep_going_;
  Stopwatch time_;
  Count landscape_site_ = -1;
  Count simulator_site_ = -1;
  std::unique_ptr<Landscape> landscape_;
  std::unique_ptr<Simulator> simulator_;
};

}  // namespace sgdphase
