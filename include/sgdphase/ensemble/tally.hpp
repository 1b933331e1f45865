#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sgdphase/ensemble/settings.hpp"
#include "sgdphase/numeric/exact_sum.hpp"
#include "sgdphase/numeric/quantile_sketch.hpp"
#include "sgdphase/numeric/replicas.hpp"

namespace sgdphase {

/// What some paths of one ensemble add up to. Tallies merge to the same bits in any order.
struct Tally {
  struct Totals {
    Count paths = 0;  ///< The sum of the next five.
    Count converged = 0;
    Count diverged = 0;
    Count unconverged = 0;
    Count stopped = 0;
    Count skipped = 0;     ///< Not simulated, because η is too small for SGD to get anywhere.
    Count at_horizon = 0;  ///< Of the unconverged: those that reached paths.horizon,
    Count hopeless = 0;    ///< and those that cannot converge. The rest ran out of budget.
    Count steps = 0;
    ExactSum log_decay;  ///< Σ log(f0/f_end) over converged paths.
    ExactSum time;       ///< Σ t_end over converged paths.
    /// The same two over the late part of converged paths, which only paths.measure asks for.
    ExactSum late_log_decay, late_time;

    Count simulated() const { return paths - skipped; }
    Count out_of_budget() const { return unconverged - at_horizon - hopeless; }
  };
  struct Radius {
    Count exited = 0;
    Count converged_inside = 0;
    Count open = 0;  ///< Ran out of budget without having left.
  };

  /// paths.check: the paths that were repeated at half the step.
  struct Check {
    Count paths = 0;
    ExactSum log_decay, time;            ///< As in Totals, where both versions converged,
    ExactSum fine_log_decay, fine_time;  ///< and the same at half the step.
  };
  struct CheckRadius {
    Count gained = 0;  ///< Exited only at half the step.
    Count lost = 0;    ///< Exited only at the whole step.
  };
  /// paths.rare: the independent estimates of one exit probability.
  struct RareRadius {
    Replicas exited;
    Replicas exited_or_open;
    Replicas leap;  ///< The share of the way to this sphere that the largest leap would cover.
  };

  Totals totals;
  std::vector<Radius> radii;
  std::optional<Check> check;
  std::vector<CheckRadius> check_radii;
  std::vector<RareRadius> rare_radii;
  Count rare_early_steps = 0;  ///< Taken by the replicas' paths just after their start.
  /// With paths.measure or a horizon, over the paths that neither diverged nor were stopped.
  std::optional<QuantileSketch> final_loss;
  std::optional<QuantileSketch> final_sharpness;   ///< With paths.measure, over the same paths.
  std::optional<QuantileSketch> convergence_time;  ///< With paths.measure.
  std::vector<QuantileSketch> exit_times;          ///< With paths.measure, one a radius.

  /// No paths yet.
  Tally(const PathSettings& settings, std::size_t radius_count);
  Tally& operator+=(const Tally& other);

  /// The whole state, for messages and files. Its length depends only on the constructor's
  /// arguments, and is all zeros for no paths.
  std::vector<std::int64_t> words() const;
  void assign(std::span<const std::int64_t> words);
};

}  // namespace sgdphase
