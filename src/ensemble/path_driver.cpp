#include "sgdphase/ensemble/path_driver.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sgdphase/ensemble/splitting.hpp"
#include "sgdphase/numeric/hash.hpp"

namespace sgdphase {
namespace {

/// A path outside every ball has diverged when its loss is this many times f(w0). Even a start that
/// fits to rounding is then far above the size of its labels.
constexpr double diverging_factor = 1e40;
/// Multiplies the step of gradient flow, whose one path is cheap and whose errors grow at saddles.
constexpr double flow_refinement = 0.05;

double stream_key(const Ensemble& ensemble, PathDriver::Use use) {
  std::uint64_t key = hash_with(ensemble.settings.seed, Count{use == PathDriver::Use::splitting});
  for (const double value :
       {ensemble.eta, ensemble.site.N, ensemble.site.gamma, 1.0 * ensemble.site.depth}) {
    key = hash_with(key, value);
  }
  return static_cast<double>(key >> 11U);
}

Stepping stepping_for(const Ensemble& ensemble, const LossLevels& levels, Scheme scheme,
                      PathDriver::Use use) {
  using Use = PathDriver::Use;
  const PathSettings& settings = ensemble.settings;
  Stepping stepping{.one_path = ensemble.deterministic() && use != Use::look_ahead,
                    .timed = settings.horizon < infinity,
                    .target_loss = levels.target,
                    .near_loss = ConvergenceTest(levels).near_loss(),
                    .late_loss = std::sqrt(levels.start) * std::sqrt(std::max(levels.target, 0.0))};
  if (use == Use::plain) stepping.radii = ensemble.radii;
  if (ensemble.iterates()) {
    stepping.dynamics = Dynamics::sgd;
    stepping.batch = settings.batch;
    stepping.momentum = settings.momentum;
    return stepping;
  }
  stepping.scheme = scheme;
  stepping.flow = ensemble.deterministic();
  stepping.refinement = (settings.dynamics == Dynamics::sde ? settings.step : 1) *
                        (use == Use::half_step ? 0.5 : 1) *
                        (stepping.one_path ? flow_refinement : 1);
  stepping.halved_noise = use == Use::half_step;
  stepping.resolve_time = settings.measure && use != Use::splitting;
  if (use == Use::splitting) stepping.max_decay = settings.step * generation_length / 4;
  return stepping;
}

bool overflowed(const PathState<double>& state) {
  return !std::isfinite(state.loss + state.distance + state.farthest + state.time);
}

}  // namespace

PathDriver::PathDriver(const Kernel& kernel, const Ensemble& ensemble, const LossLevels& levels,
                       Scheme scheme, Use use)
    : ensemble_(ensemble),
      use_(use),
      stepping_(stepping_for(ensemble, levels, scheme, use)),
      convergence_(levels),
      budget_(stepping_, ensemble.settings.budget),
      largest_radius_(ensemble.radii.empty() ? 0 : ensemble.radii.back()),
      diverging_loss_(diverging_factor * levels.scale),
      keeps_weights_(ensemble.settings.measure || use == Use::trace),
      lanes_(kernel.lanes(stepping_)),
      paths_(lanes_->size()) {
  start_.weights = lanes_->start();
  start_.state.loss = start_.loss = levels.start;
  start_ = start_of(ensemble);
}

Path PathDriver::start_of(const Ensemble& sibling) const {
  Path path = start_;
  path.state.eta = sibling.iterates() ? sibling.eta : sibling.eta / sibling.settings.batch;
  path.state.key = stream_key(sibling, use_);
  // The first step at or after the horizon ends a path, however kη is rounded.
  path.horizon = sibling.horizon_time() * (sibling.iterates() ? 1 - 1e-12 : 1);
  path.budget.next_steps = path.horizon < infinity ? infinity : budget_.first_look();
  return path;
}

bool PathDriver::run(const Source& source, const Sink& sink, const KeepGoing& keep_going) {
  constexpr Count idle = -1;
  constexpr int pauses_between_polls = 32;
  std::vector<Count> occupant(lanes_->size(), idle);
  Count started = 0;
  Count finished = 0;
  bool exhausted = false;
  double first_steps = 0;  // Those with which lane 0's path came. All lanes step together.
  std::uint32_t paused = (std::uint64_t{1} << lanes_->size()) - 1;
  for (Count round = 1;; ++round) {
    for (; paused != 0; paused &= paused - 1) {
      const int lane = std::countr_zero(paused);
      Path& path = paths_[lane];
      if (occupant[lane] != idle) {
        if (!review(lane, path)) continue;
        sink(occupant[lane], path);
        ++finished;
      }
      if (lane == 0 && round > 1) rounds_ += lanes_->state(0).steps - first_steps;
      exhausted = exhausted || !source(started, path);
      occupant[lane] = exhausted ? idle : started++;
      // An idle lane runs a path that nobody counts, so that it holds ordinary numbers.
      if (exhausted) path = start_;
      if (lane == 0) first_steps = path.state.steps;
      lanes_->set_weights(lane, path.weights);
      resume(lane, path);
    }
    if (exhausted && finished == started) {
      rounds_ += lanes_->state(0).steps - first_steps;
      return true;
    }
    paused = lanes_->advance();
    if ((paused == 0 || round % pauses_between_polls == 0) && !keep_going()) return false;
  }
}

bool PathDriver::run(Path& path, const KeepGoing& keep_going) {
  const auto source = [&](Count k, Path& running) {
    if (k == 0) std::swap(path, running);
    return k == 0;
  };
  return run(
      source, [&](Count /*k*/, Path& running) { std::swap(path, running); }, keep_going);
}

/// Returns true if the paused path is to be handed back, and otherwise lets it go on.
bool PathDriver::review(int lane, Path& path) {
  path.state = lanes_->state(lane);
  path.loss = path.state.loss;
  if (ensemble_.settings.measure) note_exits(path);
  path.outcome = outcome_of(lane, path);
  if (path.outcome) {
    if (keeps_weights_) lanes_->get_weights(lane, path.weights);
    return true;
  }
  if (path.state.clock >= path.pause_clock || path.state.steps >= path.pause_steps) {
    lanes_->get_weights(lane, path.weights);
    return true;
  }
  resume(lane, path);
  return false;
}

std::optional<Outcome> PathDriver::outcome_of(int lane, Path& path) {
  const PathState<double>& state = path.state;
  if (overflowed(state)) return Outcome::diverged;
  if (state.farthest > largest_radius_) {
    if (ensemble_.settings.stop_on_exit) return Outcome::stopped;
    if (state.loss >= diverging_loss_) return Outcome::diverged;
  }
  const ConvergenceTest::Verdict verdict = convergence_.review(path);
  if (verdict == ConvergenceTest::Verdict::converged) return Outcome::converged;

  path.loss = lanes_->loss(lane);
  if (!std::isfinite(path.loss)) return Outcome::diverged;
  if (state.time >= path.horizon) {
    if (!convergence_.within_tolerance(path)) return Outcome::at_horizon;
    if (!path.convergence.passage) path.convergence.passage = {state.steps, state.time, path.loss};
    return Outcome::converged;
  }
  if (verdict == ConvergenceTest::Verdict::needs_weights) {
    lanes_->get_weights(lane, path.weights);
    convergence_.use_anchor(path);
    lanes_->set_weights(lane, path.weights);
    path.loss = state.loss;
  }
  if (state.steps < path.budget.next_steps) return std::nullopt;
  lanes_->get_weights(lane, path.weights);
  const std::optional<Outcome> outcome = budget_.review(path, start_.weights);
  return outcome && convergence_.holds_at_floor(path) ? Outcome::converged : outcome;
}

/// Within a step of the SDE, the running maximum is taken to grow evenly.
void PathDriver::note_exits(Path& path) const {
  const PathState<double>& state = path.state;
  const double step = stepping_.dynamics == Dynamics::sgd || overflowed(state)
                          ? 0
                          : (stepping_.scheme == Scheme::euler ? 1 : 2) * state.interval;
  for (std::size_t k = path.exit_times.size(); k < balls_left(state, ensemble_.radii); ++k) {
    const double beyond = state.farthest - ensemble_.radii[k];
    path.exit_times.push_back(
        step == 0 ? state.time
                  : state.time - step * beyond / (state.farthest - state.previous_farthest));
  }
}

void PathDriver::resume(int lane, Path& path) {
  const PathSettings& settings = ensemble_.settings;
  StopCriteria<double>& stop = path.state.stop;
  stop = {.max_loss = path.state.loss < diverging_loss_ ? diverging_loss_ : infinity,
          .max_time = path.horizon,
          .max_clock = path.pause_clock,
          .max_steps = std::min(path.pause_steps, path.budget.next_steps)};
  if (settings.stop_on_exit || stop.max_loss == infinity) stop.max_farthest = largest_radius_;
  if (settings.measure && path.exit_times.size() < ensemble_.radii.size()) {
    stop.max_farthest = ensemble_.radii[path.exit_times.size()];
  }
  convergence_.set_criteria(path);
  lanes_->set_state(lane, path.state);
}

std::size_t balls_left(const PathState<double>& state, std::span<const double> radii) {
  if (overflowed(state)) return radii.size();
  return std::ranges::lower_bound(radii, state.farthest) - radii.begin();
}

}  // namespace sgdphase
