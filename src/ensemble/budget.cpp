#include "sgdphase/ensemble/budget.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sgdphase/numeric/linear_algebra.hpp"

namespace sgdphase {
namespace {

constexpr double noisy_window = 1500;  ///< Steps between checkpoints.
constexpr double flow_window = 20;     ///< Without noise, progress shows much sooner.
constexpr int patience = 4;            ///< Checkpoints without progress.
/// At a minimiser that barely attracts, log f is a walk that seldom sets a record. SGD has no trend
/// to judge it by, so a path that has been this far below Stepping::near_loss gets more patience.
constexpr double deep_fall = 25;
constexpr int deep_patience = 40;
/// A path that slows down in a straight line may be passing a saddle. It gets this many times the
/// steps that it had taken at its latest progress.
constexpr double saddle_patience = 8;
/// The fall of log f that counts as progress. At a slower pace, a path could not fall by 10⁻¹²
/// within its steps.
constexpr double least_fall = 27.6 * patience * noisy_window / step_budget;
constexpr double least_flattening = 0.05;  ///< Likewise of the log sharpness.
constexpr double euler_steps_per_step = 25;

constexpr int sde_looks = 6;  ///< To a checkpoint.
/// Of η times the sharpness: twice that at which gradient descent diverges.
constexpr double far_beyond_stability = 4;
/// A network flattens in bursts, and ever faster, so its pace says less than that of the loss.
constexpr double flattening_allowance = 8;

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

/// Also starts the next stretch.
Floors take_floors(Path& path) {
  PathState<double>& state = path.state;
  return {std::log(std::min(std::exchange(state.least_loss, infinity), path.loss)) -
              path.convergence.depth,
          std::log(std::exchange(state.least_sharpness, infinity))};
}

/// A burst can throw a path of the SDE where one mode is so stiff that nothing else moves. There
/// both floors are too level to make progress before the patience ends.
bool is_frozen(const Floors& now, const BudgetState& budget, double eta) {
  constexpr double looks = patience * sde_looks;
  const auto &before = budget.latest, &least = budget.least;
  return eta * std::exp(now.log_sharpness) > far_beyond_stability &&
         looks * std::abs(now.log_loss - before.log_loss) <
             now.log_loss - least.log_loss + least_fall &&
         flattening_allowance * looks * std::abs(now.log_sharpness - before.log_sharpness) <
             now.log_sharpness - least.log_sharpness + least_flattening;
}

bool sets_record(const Floors& least, Floors& record) {
  const bool lower = least.log_loss < record.log_loss - least_fall;
  const bool flatter = least.log_sharpness < record.log_sharpness - least_flattening;
  if (lower) record.log_loss = least.log_loss;
  if (flatter) record.log_sharpness = least.log_sharpness;
  return lower || flatter;
}

}  // namespace

Budget::Budget(const Stepping& stepping, double factor)
    : stepping_(stepping),
      looks_per_checkpoint_(stepping.dynamics == Dynamics::sde && !stepping.flow ? sde_looks : 1),
      interval_(std::ceil(factor * steps_per_unit(stepping) *
                          (stepping.flow ? flow_window : noisy_window) / looks_per_checkpoint_)),
      max_steps_(std::ceil(factor * steps_per_unit(stepping) * step_budget)) {}

std::optional<Outcome> Budget::review(Path& path, std::span<const double> start) const {
  const PathState<double>& state = path.state;
  BudgetState& budget = path.budget;
  const Floors now = take_floors(path);
  budget.least = {std::min(budget.least.log_loss, now.log_loss),
                  std::min(budget.least.log_sharpness, now.log_sharpness)};
  const bool frozen = looks_per_checkpoint_ > 1 && is_frozen(now, budget, state.eta);
  budget.frozen = frozen ? budget.frozen + 1 : 0;
  budget.latest = now;
  if (++budget.looks % looks_per_checkpoint_ == 0) {
    if (const auto outcome = check_progress(path, start)) return outcome;
  }
  if (budget.frozen == 2 || state.steps >= max_steps_) return Outcome::unconverged;

  // SGD's steps do not adapt, so where they are short the interval grows with the path's age.
  const double slowness =
      stepping_.dynamics == Dynamics::sgd ? 0.1 / (state.eta * state.sharpness) : 1;
  const double interval =
      std::max(interval_, std::min(state.steps, std::ceil(interval_ * slowness)));
  budget.next_steps = std::min(state.steps + interval, max_steps_);
  return std::nullopt;
}

std::optional<Outcome> Budget::check_progress(Path& path, std::span<const double> start) const {
  BudgetState& budget = path.budget;
  const Motion motion = note_motion(path, start);
  const bool steady = budget.straight >= 2;
  if (sets_record(budget.least, budget.record) || (steady && motion.accelerates)) {
    budget.stalls = 0;
    budget.progress_steps = path.state.steps;
  } else if (!steady || path.state.steps > saddle_patience * budget.progress_steps) {
    ++budget.stalls;
  }
  const bool deep = stepping_.dynamics == Dynamics::sgd && !stepping_.one_path &&
                    budget.least.log_loss < std::log(stepping_.near_loss) - deep_fall;
  if (budget.stalls < (deep ? deep_patience : patience)) return std::nullopt;
  const double rounding =
      stepping_.one_path ? 1e-4 * (as_vector(path.weights) - as_vector(start)).norm() : 0;
  return motion.length <= rounding ? Outcome::at_rest : Outcome::unconverged;
}

}  // namespace sgdphase
