#pragma once

#include <span>
#include <vector>

#include "sgdphase/numeric/exact_sum.hpp"
#include "sgdphase/paths/settings.hpp"

namespace sgdphase {

/// What some paths of one ensemble add up to. Tallies merge to the same bits in any order.
struct Tally {
  struct Totals {
    Count paths = 0;  ///< The sum of the next four.
    Count converged = 0;
    Count diverged = 0;
    Count unconverged = 0;
    Count stopped = 0;
    Count steps = 0;
    ExactSum log_decay;  ///< Σ log(f0/f_end) over converged paths.
    ExactSum time;       ///< Σ t_end over converged paths.
  };
  struct Radius {
    Count exited = 0;
    Count converged_inside = 0;
  };

  Totals totals;
  std::vector<Radius> radii;

  /// No paths yet.
  Tally(const PathSettings& settings, std::size_t radius_count);
  Tally& operator+=(const Tally& other);

  /// The whole state, for messages and files. Its length depends only on the constructor's
  /// arguments, and is all zeros for no paths.
  std::vector<std::int64_t> words() const;
  void assign(std::span<const std::int64_t> words);
};

}  // namespace sgdphase
