#pragma once

#include <algorithm>
#include <vector>

#include "sgdphase/theory/constants.hpp"

// What the master and a worker say to each other. Times shape the units but never the results,
// because tallies merge to the same bits however the paths are split.

namespace sgdphase {

enum class Work : Count { balls, ensembles, paths };

/// A run of consecutive balls, of ensembles, or of the paths of one ensemble.
struct Task {
  Work work = Work::balls;
  Count first = 0;
  Count count = 0;
  Count ensemble = 0;  ///< Whose paths.
  double seconds = 0;  ///< After this long, the worker gives back what it has not started.
};

/// How far a task got.
struct Effort {
  Count finished = 0;  ///< From the task's first item on.
  double seconds = 0;
  /// The new paths in the message's tally, and the part of `seconds` that they took.
  Count paths = 0;
  double path_seconds = 0;
  bool interrupted = false;
};

template <class Head>
struct Message {
  Head head;
  std::vector<Enclosure> balls;
  std::vector<Count> tallies;  ///< The words of each, one after another.
};

/// Ensembles come with the balls of their sites and the tallies to go on from.
using WorkUnit = Message<Task>;
/// Holds the finished balls, or the tally of a block of paths, or that of the ensemble after the
/// finished ones if it was started.
using Report = Message<Effort>;

inline constexpr Count fewest_paths = 16;

/// The paths for a block of about `seconds`. SIMD lanes idle at the end of a block, so it is
/// stretched towards 256 paths as long as it stays under twenty seconds.
inline Count block_size(double seconds, double seconds_per_path) {
  const double rate = 1 / std::max(seconds_per_path, 1e-12);
  return std::max<double>({seconds * rate, std::min(20 * rate, 256.0), fewest_paths});
}

}  // namespace sgdphase
