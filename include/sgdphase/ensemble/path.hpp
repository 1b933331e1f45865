#pragma once

#include <optional>
#include <vector>

#include "sgdphase/kernel/lanes.hpp"

namespace sgdphase {

/// docs/paths.md says when each applies. `unconverged` is out of budget.
enum class Outcome { converged, diverged, unconverged, stopped, at_horizon, at_rest };

/// Where a path first reached the tolerance.
struct Passage {
  double steps;
  double time;
  double loss;
};

/// What ConvergenceTest remembers of a path.
struct ConvergenceState {
  std::optional<Passage> passage;
  std::vector<double> anchor;  ///< Weights near the minimiser, to go back to.
  double anchor_loss = 0;
  double next_look = infinity;  ///< The true log f at which its trend is next judged.
  double depth = 0;             ///< The true loss is e^(−depth) times that of the weights.
};

/// The least values on some stretch of a path.
struct Floors {
  double log_loss = infinity;
  double log_sharpness = infinity;
};

/// What Budget remembers of a path.
struct BudgetState {
  double next_steps = 0;  ///< Those of the next look.
  int looks = 0;
  int frozen = 0;  ///< How many looks in a row have found it so.
  Floors latest;   ///< Between the last two looks,
  Floors least;    ///< since the start,
  Floors record;   ///< and as of their latest progress.

  // From the latest checkpoint.
  std::vector<double> weights;
  std::vector<double> displacement;  ///< Since the checkpoint before.
  int straight = 0;                  ///< How many displacements in a row have kept their direction.
  int stalls = 0;                    ///< How many checkpoints in a row have seen no progress.
  double progress_steps = 0;
};

/// A path, with all that its future depends on. A copy with another `state.id` goes its own way.
struct Path {
  PathState<double> state;
  std::vector<double> weights;  ///< As in Lanes.
  ConvergenceState convergence;
  BudgetState budget;
  double horizon = infinity;  ///< As a time.

  /// For the caller to set: the path is handed back, without an outcome, on reaching either.
  double pause_clock = infinity;
  double pause_steps = infinity;

  // Set when it is handed back.
  std::optional<Outcome> outcome;
  double loss = 0;                 ///< At the weights.
  std::vector<double> exit_times;  ///< With paths.measure, for each ball that it has left.
};

}  // namespace sgdphase
