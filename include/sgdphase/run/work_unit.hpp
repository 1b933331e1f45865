#pragma once

#include <algorithm>
#include <vector>

#include "sgdphase/grid/search.hpp"
#include "sgdphase/theory/constants.hpp"

// What the master and a worker say to each other. Times shape the units but never the results,
// because tallies merge to the same bits however the paths are split.

namespace sgdphase {

enum class Work : Count {
  balls,      ///< Enclose and write a run of balls.
  ensembles,  ///< Complete and write a run of ensembles, from the tallies in the file on.
  paths,      ///< Run a block of the paths of one ensemble.
  record,     ///< Write one ensemble, whose whole tally comes with the unit.
  probe       ///< Run a block of the paths of a search's probe.
};

struct Task {
  Work work = Work::balls;
  Count first = 0;
  Count count = 0;
  Count ensemble = 0;  ///< Whose paths.
  double seconds = 0;  ///< After this long, the worker gives back what it has not started.
  /// Other ranks are idle, so an ensemble is given back after a few paths, to be shared.
  bool share_at_once = false;
  Probe probe;
  int side = 0;  ///< Which of its search's probes that is.
};

/// How far a task got.
struct Effort {
  Count finished = 0;  ///< From the task's first item on.
  /// The ensemble after the finished ones was begun, and comes back with its tally to be shared.
  bool gave_back = false;
  bool interrupted = false;
  double seconds = 0;
  /// The new paths in the message's tally or events, and the part of `seconds` that they took.
  Count paths = 0;
  double path_seconds = 0;
  double drain_seconds = 0;  ///< From the start of its last paths to their end, while lanes idle.
  EventCounts events;        ///< Of a probe,
  Count steps = 0;           ///< and its steps.
};

template <class Head>
struct Message {
  Head head;
  std::vector<Enclosure> balls;
  std::vector<Count> tallies;  ///< The words of each, one after another.
};

/// Ensembles come with the balls of their sites.
using WorkUnit = Message<Task>;
/// Holds the finished balls, or the tally of a finished block or of an ensemble that is given back.
using Report = Message<Effort>;

inline constexpr Count fewest_paths = 16;

/// SIMD lanes idle at the end of a block, so it is stretched towards this many paths,
inline constexpr Count efficient_block = 256;
inline constexpr double longest_stretch = 15;  ///< as long as it takes no more seconds than this.

/// The paths for a block of about `seconds`.
inline Count block_size(double seconds, double seconds_per_path) {
  const double rate = 1 / std::max(seconds_per_path, 1e-12);
  return std::max<double>(
      {seconds * rate, std::min<double>(longest_stretch * rate, efficient_block), fewest_paths});
}

}  // namespace sgdphase
