#include "sgdphase/ensemble/convergence.hpp"

#include <algorithm>
#include <cmath>

namespace sgdphase {
namespace {

constexpr double fall_per_rise = 9;
/// A walk can fall this far without a rise by luck, so where its trend is known, that must decide.
constexpr double lucky_fall = 16;
constexpr double return_chance = 1.5e-3;
constexpr double fall_between_looks = 3;
constexpr double near_share = 0.1;      ///< Of f(w0).
constexpr double anchor_share = 1e-12;  ///< Of f(w0).
/// An anchor stands in for losses from this much above its level to the square of it below.
constexpr double anchor_range = 1e4;

}  // namespace

ConvergenceTest::ConvergenceTest(const LossLevels& levels)
    : levels_(levels),
      near_(std::max(near_share * levels.start, levels.target)),
      anchor_level_(anchor_share * levels.start) {
  if (levels.target <= 0 || anchor_level_ < std::pow(anchor_range, 3) * levels.resolution)
    anchor_level_ = 0;
}

double ConvergenceTest::accepted_loss(const Path& path) const {
  const Approach<double>& approach = path.state.approach;
  const double fall = std::max(fall_per_rise * std::log(approach.of_loss.rise),
                               approach.variation > 0 ? lucky_fall : 0);
  return near_ * std::exp(path.convergence.depth - fall);
}

/// A walk with drift −μ and variance rate σ² rises by x with probability exp(−2μx/σ²).
bool ConvergenceTest::trend_converges(Path& path) const {
  const Approach<double>& approach = path.state.approach;
  const double log_loss = std::log(path.state.loss) - path.convergence.depth;
  if (log_loss > path.convergence.next_look + 1e-9) return false;
  path.convergence.next_look = log_loss - fall_between_looks;
  const double fall = std::log(near_) - log_loss, trend = fall + approach.martingale;
  return approach.variation > 0 && trend >= fall_per_rise * std::log(approach.of_trend.rise) &&
         std::exp(-2 * trend * fall / approach.variation) <= return_chance;
}

/// The loss at which a path that has passed the tolerance cannot simply go on.
double ConvergenceTest::lowest_loss(const Path& path) const {
  return path.convergence.anchor.empty() ? levels_.resolution
                                         : anchor_level_ / square(anchor_range);
}

bool ConvergenceTest::may_anchor(const Path& path) const {
  return path.convergence.anchor.empty() && path.state.loss > anchor_level_ / anchor_range;
}

bool ConvergenceTest::within_tolerance(const Path& path) const {
  return path.loss * std::exp(-path.convergence.depth) <= levels_.target;
}

bool ConvergenceTest::holds_at_floor(const Path& path) const {
  return path.convergence.passage && path.convergence.anchor.empty() && within_tolerance(path);
}

ConvergenceTest::Verdict ConvergenceTest::review(Path& path) const {
  const PathState<double>& state = path.state;
  ConvergenceState& test = path.convergence;
  const bool anchored = !test.anchor.empty();
  if (anchored && state.loss >= anchor_range * anchor_level_) {
    if (test.depth > std::log(state.loss / test.anchor_loss)) return Verdict::needs_weights;
    test.anchor.clear();
    test.depth = 0;
  }
  if (state.loss > near_) test.passage.reset();
  if (!test.passage && state.loss <= levels_.target) {
    test.passage = {state.steps, state.time, state.loss};
    test.next_look = infinity;
  }
  if (test.passage) {
    if (state.loss <= accepted_loss(path) || trend_converges(path)) return Verdict::converged;
    if (state.loss <= lowest_loss(path))
      return anchored ? Verdict::needs_weights : Verdict::converged;
  }
  return state.loss <= anchor_level_ && may_anchor(path) ? Verdict::needs_weights : Verdict::going;
}

void ConvergenceTest::use_anchor(Path& path) const {
  PathState<double>& state = path.state;
  ConvergenceState& test = path.convergence;
  if (test.anchor.empty()) {
    test.anchor = path.weights;
    test.anchor_loss = state.loss;
    return;
  }
  const double factor = test.anchor_loss / state.loss;
  path.weights = test.anchor;
  state.distance_bound = infinity;
  test.depth += std::log(factor);
  state.loss = test.anchor_loss;
  state.approach.of_loss.trough *= factor;
  state.approach.of_trend.trough *= factor;
  state.least_loss *= factor;
}

void ConvergenceTest::set_criteria(Path& path) const {
  StopCriteria<double>& stop = path.state.stop;
  const ConvergenceState& test = path.convergence;
  stop.min_loss = test.passage ? std::max(accepted_loss(path), lowest_loss(path)) : levels_.target;
  if (test.passage && test.next_look < infinity) {
    stop.min_loss = std::max(stop.min_loss, std::exp(test.next_look + test.depth));
  }
  if (anchor_level_ > 0 && may_anchor(path)) stop.min_loss = std::max(stop.min_loss, anchor_level_);
  if (!test.anchor.empty()) {
    stop.max_loss = anchor_range * anchor_level_;
  } else if (test.passage) {
    stop.max_loss = std::nextafter(near_, infinity);
  }
}

}  // namespace sgdphase
