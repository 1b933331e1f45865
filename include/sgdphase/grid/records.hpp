#pragma once

#include <span>
#include <vector>

#include "sgdphase/grid/fields.hpp"
#include "sgdphase/grid/grid.hpp"

// Runs of consecutive results, ready to be written. Every field derives from the enclosure of a
// ball and the tally of an ensemble, so those two are all that a resumed or extended sweep needs.

namespace sgdphase {

struct BallRecords {
  Count first;
  Columns balls;
  std::vector<bool> complete;  ///< One a ball.

  BallRecords(const Grid& grid, Count first);
  Count end() const { return first + std::ssize(complete); }
  void append(const Grid& grid, const Enclosure& ball);
  void append_missing();
};

struct EnsembleRecords {
  Count first;
  Columns ensembles;
  Columns cells;
  std::vector<Count> tallies;  ///< The words of each, one after another.
  std::vector<bool> complete;  ///< One an ensemble.

  EnsembleRecords(const Grid& grid, Count first);
  Count end() const { return first + std::ssize(complete); }
  /// `balls` are those of the ensemble's site.
  void append(const Grid& grid, const Tally& tally, std::span<const Enclosure> balls);
  /// Keeps the paths so far, and shows no results.
  void append_unfinished(const Grid& grid, const Tally& tally);
};

/// Roughly how many numbers the records of one ensemble hold.
inline Count numbers_per_ensemble(const Grid& grid) { return grid.tally_words() + 32 * grid.radii; }

}  // namespace sgdphase
