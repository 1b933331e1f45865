#include "sgdphase/ensemble/budget.hpp"

#include <algorithm>
#include <cmath>

#include "sgdphase/numeric/linear_algebra.hpp"

namespace sgdphase {
namespace {

constexpr double noisy_window = 1500;  ///< Steps between checkpoints.
constexpr double flow_window = 20;     ///< Without noise, progress shows much sooner.
constexpr int patience = 4;            ///< Checkpoints without progress.
/// A path that slows down in a straight line may be passing a saddle. It gets this many times the
/// steps that it had taken at its latest progress.
constexpr double saddle_patience = 8;
/// The fall of log f that counts as progress. At a slower pace, a path could not fall by 10⁻¹²
/// within its steps.
constexpr double least_fall = 27.6 * patience * noisy_window / step_budget;
constexpr double euler_steps_per_step = 25;

/// The steps that stand for one of the default scheme.
double steps_per_unit(const Stepping& stepping) {
  if (stepping.dynamics == Dynamics::sgd) return 1;
  return (stepping.scheme == Scheme::euler ? euler_steps_per_step : 1) / stepping.refinement;
}

struct Motion {
  double length;
  bool accelerates;
};

Motion note_motion(Path& path, std::span<const double> start) {
  BudgetState& budget = path.budget;
  const Vector moved =
      as_vector(path.weights) - as_vector(budget.weights.empty() ? start : budget.weights);
  budget.displacement.resize(start.size());
  const auto before = as_vector(budget.displacement);
  const bool straight = moved.stableNormalized().dot(before.stableNormalized()) > 0.7;
  const Motion motion{moved.stableNorm(), moved.stableNorm() >= before.stableNorm()};
  budget.straight = straight ? budget.straight + 1 : 0;
  budget.weights = path.weights;
  budget.displacement.assign(moved.begin(), moved.end());
  return motion;
}

bool sets_record(const Path& path, BudgetState& budget) {
  const double least =
      std::log(std::min(path.state.least_loss, path.loss)) - path.convergence.depth;
  const bool lower = least < budget.record_log_loss - least_fall;
  const bool flatter = path.state.least_sharpness < 0.95 * budget.record_sharpness;
  if (lower) budget.record_log_loss = least;
  if (flatter) budget.record_sharpness = path.state.least_sharpness;
  return lower || flatter;
}

}  // namespace

Budget::Budget(const Stepping& stepping, double factor)
    : stepping_(stepping),
      window_(std::ceil(factor * steps_per_unit(stepping) *
                        (stepping.flow ? flow_window : noisy_window))),
      max_steps_(std::ceil(factor * steps_per_unit(stepping) * step_budget)) {}

std::optional<Outcome> Budget::review(Path& path, std::span<const double> start) const {
  const PathState<double>& state = path.state;
  BudgetState& budget = path.budget;
  const Motion motion = note_motion(path, start);
  const bool steady = budget.straight >= 2;
  if (sets_record(path, budget) || (steady && motion.accelerates)) {
    budget.stalls = 0;
    budget.progress_steps = state.steps;
  } else if (!steady || state.steps > saddle_patience * budget.progress_steps) {
    ++budget.stalls;
  }
  if (budget.stalls >= patience) {
    const double rounding =
        stepping_.one_path ? 1e-4 * (as_vector(path.weights) - as_vector(start)).norm() : 0;
    return motion.length <= rounding ? Outcome::at_rest : Outcome::unconverged;
  }
  if (state.steps >= max_steps_) return Outcome::unconverged;

  // SGD's steps do not adapt, so where they are short the window grows with the path's age.
  const double slowness =
      stepping_.dynamics == Dynamics::sgd ? 0.1 / (state.eta * state.sharpness) : 1;
  const double window = std::max(window_, std::min(state.steps, std::ceil(window_ * slowness)));
  budget.next_steps = std::min(state.steps + window, max_steps_);
  return std::nullopt;
}

}  // namespace sgdphase
