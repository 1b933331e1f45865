#pragma once

#include "sgdphase/ensemble/path.hpp"

namespace sgdphase {

/// The most steps that a path takes, at paths.budget = 1 and the default scheme and step.
inline constexpr double step_budget = 1e7;

/// Ends a path that has stopped making progress, judged at checkpoints some thousand steps apart.
///
/// Progress is any of: a new least loss, a new least sharpness, or motion in one direction that
/// gains speed, as on a plateau. Shorter looks find paths that are frozen far beyond stability.
class Budget {
 public:
  /// `factor` is paths.budget.
  Budget(const Stepping& stepping, double factor);

  double first_look() const { return interval_; }

  /// At a look, with the path's weights and loss. Returns how it ends, if it does.
  std::optional<Outcome> review(Path& path, std::span<const double> start) const;

 private:
  std::optional<Outcome> check_progress(Path& path, std::span<const double> start) const;

  Stepping stepping_;
  int looks_per_checkpoint_;
  double interval_;  ///< Between looks.
  double max_steps_;
};

}  // namespace sgdphase
