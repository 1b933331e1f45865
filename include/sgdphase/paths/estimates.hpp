#pragma once

#include <vector>

#include "sgdphase/paths/tally.hpp"

namespace sgdphase {

/// What the paths say about one radius. NaN where the settings do not ask for a value.
struct ExitEstimate {
  double probability = not_a_number;
  Interval limits;  ///< 95%.
  /// paths.check: the estimated error of `probability` from the step.
  double step_error = not_a_number;
  bool step_matters = false;
  /// paths.rare.
  double rare = not_a_number;
  Interval rare_limits;
  bool rare_reliable = false;
};

struct Estimates {
  double decay_rate = not_a_number;
  double decay_rate_step_error = not_a_number;  ///< paths.check; relative.
  std::vector<ExitEstimate> exits;              ///< One a radius.
};

Estimates estimate(const Tally& tally, const Ensemble& ensemble);

/// Limits on the exit probability at one radius that miss it with probability at most `risk`,
/// under the ensemble's stopping rule.
Interval exit_limits(Count exited, Count paths, const Ensemble& ensemble, double risk);

/// Given the tally of paths 0 to n − 1, the number of paths to have before asking again. It is n
/// when the ensemble is complete. From any n short of an answer, the answer is the same.
Count paths_wanted(const Tally& tally, const Ensemble& ensemble);

}  // namespace sgdphase
