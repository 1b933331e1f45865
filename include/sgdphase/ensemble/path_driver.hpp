#pragma once

#include <functional>
#include <optional>
#include <span>

#include "sgdphase/ensemble/settings.hpp"
#include "sgdphase/kernel/lanes.hpp"

namespace sgdphase {

enum class Outcome { converged, diverged, unconverged, stopped };

/// Called many times a second during a run. Returning false abandons the run.
using KeepGoing = std::function<bool()>;

/// The most steps that SGD takes on a path, at paths.budget = 1.
inline constexpr double sgd_step_budget = 1e7;

/// Starts the paths of one ensemble, keeps the lanes full, and says how each path has ended.
class PathDriver {
 public:
  /// Separates the random streams of an ensemble's different uses, and how they step.
  enum class Use { plain, half_step, splitting, single_steps };

  PathDriver(const Kernel& kernel, const Ensemble& ensemble, double target_loss, Use use);

  const Ensemble& ensemble() const { return ensemble_; }
  std::uint64_t key() const { return key_; }
  /// A path at w0, fenced so that it pauses only when it has ended.
  const Path& start() const { return start_; }

  /// Nothing for a path that has not ended.
  std::optional<Outcome> outcome(const PathState<double>& state) const;

  /// `source(k)` gives the k-th of `count` paths. Each steps to its stop, and `sink(k, lanes,
  /// lane)` is then called, in no fixed order. False if abandoned.
  bool walk(Count count, const std::function<const Path&(Count)>& source,
            const std::function<void(Count, const Lanes&, int)>& sink, const KeepGoing& keep_going);

  /// Steps one path to its stop.
  void walk(Path& path);

 private:
  const Ensemble& ensemble_;
  std::uint64_t key_;
  std::unique_ptr<Lanes> lanes_;
  Path start_;
};

/// How many of the ascending radii a path has left. One that overflowed has left them all.
std::size_t balls_left(const PathState<double>& state, std::span<const double> radii);

}  // namespace sgdphase
