#include "sgdphase/ensemble/simulator.hpp"

#include <algorithm>
#include <cmath>

#include "sgdphase/ensemble/path_driver.hpp"
#include "sgdphase/ensemble/splitting.hpp"

namespace sgdphase {
namespace {

/// paths.check repeats one path in so many.
constexpr Count paths_per_check = 4;

Count round_up(Count value, Count multiple) { return (value + multiple - 1) / multiple * multiple; }

/// Runs the paths first, first + stride, ... below `end`, and hands each one's last state to `use`.
template <class Use>
bool run_paths(PathDriver& driver, Count first, Count end, Count stride,
               const KeepGoing& keep_going, Use use) {
  Path path = driver.start();
  return driver.walk(
      round_up(std::max<Count>(end - first, 0), stride) / stride,
      [&](Count k) -> const Path& {
        path.state.id = first + k * stride;
        return path;
      },
      [&](Count, const Lanes& lanes, int lane) { use(lanes.state(lane)); }, keep_going);
}

/// Adds the ends of paths to a tally. Each stands for `copies` paths.
class Counter {
 public:
  Counter(const PathDriver& driver, double f0, Count copies, Tally& tally)
      : driver_(driver), radii_(driver.ensemble().radii), f0_(f0), copies_(copies), tally_(tally) {}

  void count(const PathState<double>& end) const {
    Tally::Totals& totals = tally_.totals;
    const Outcome outcome = driver_.outcome(end).value();
    totals.paths += copies_;
    (outcome == Outcome::converged  ? totals.converged
     : outcome == Outcome::diverged ? totals.diverged
     : outcome == Outcome::stopped  ? totals.stopped
                                    : totals.unconverged) += copies_;
    if (outcome == Outcome::converged) add_decay(end, copies_, totals.log_decay, totals.time);
    const std::size_t left = balls_left(end, radii_);
    for (std::size_t k = 0; k < radii_.size(); ++k) {
      if (k < left) tally_.radii[k].exited += copies_;
      if (k >= left && outcome == Outcome::converged) tally_.radii[k].converged_inside += copies_;
    }
  }

  void compare(const PathState<double>& coarse, const PathState<double>& fine, Count copies) const {
    Tally::Check& check = tally_.check.value();
    check.paths += copies;
    if (driver_.outcome(coarse) == Outcome::converged &&
        driver_.outcome(fine) == Outcome::converged) {
      add_decay(coarse, copies, check.log_decay, check.time);
      add_decay(fine, copies, check.fine_log_decay, check.fine_time);
    }
    const std::size_t coarse_left = balls_left(coarse, radii_);
    const std::size_t fine_left = balls_left(fine, radii_);
    for (std::size_t k = coarse_left; k < fine_left; ++k) tally_.check_radii[k].gained += copies;
    for (std::size_t k = fine_left; k < coarse_left; ++k) tally_.check_radii[k].lost += copies;
  }

 private:
  void add_decay(const PathState<double>& end, Count copies, ExactSum& log_decay,
                 ExactSum& time) const {
    if (end.time == 0) return;
    // One step of SGD can land exactly on a minimiser.
    log_decay.add(std::log(f0_ / std::max(end.loss, 1e-32 * end.stop.least_loss)), copies);
    time.add(end.time, copies);
  }

  const PathDriver& driver_;
  std::span<const double> radii_;
  double f0_;
  Count copies_;
  Tally& tally_;
};

}  // namespace

Simulator::Simulator(std::unique_ptr<Kernel> kernel, double least_loss)
    : kernel_(std::move(kernel)), least_loss_(least_loss) {
  const Ensemble any;
  PathDriver driver(*kernel_, any, infinity, PathDriver::Use::plain);
  Path path = driver.start();
  driver.walk(path);
  f0_ = path.state.loss;
}

PathDriver Simulator::driver(const Ensemble& ensemble, PathDriver::Use use) const {
  return {*kernel_, ensemble, std::max(ensemble.settings.tolerance * f0_, least_loss_), use};
}

std::optional<Tally> Simulator::run(const Ensemble& ensemble, Count first, Count count,
                                    const KeepGoing& keep_going) const {
  Tally tally(ensemble.settings, ensemble.radii.size());
  if (!count_paths(ensemble, first, count, keep_going, tally)) return std::nullopt;
  if (ensemble.settings.rare && !ensemble.deterministic()) {
    PathDriver splitting = driver(ensemble, PathDriver::Use::splitting);
    const Ensemble ahead = flow_ahead_of(ensemble);
    PathDriver flow = driver(ahead, PathDriver::Use::plain);
    if (!split_paths(splitting, flow, first, count, keep_going, tally)) return std::nullopt;
  }
  return tally;
}

bool Simulator::count_paths(const Ensemble& ensemble, Count first, Count count,
                            const KeepGoing& keep_going, Tally& tally) const {
  if (count == 0) return true;
  // Without noise, path 0 stands for them all, and only the run that holds it counts its steps.
  const bool flow = ensemble.eta == 0;
  const Count begin = flow ? 0 : first;
  const Count end = flow ? 1 : first + count;
  const Count steps_count = !flow || first == 0 ? 1 : 0;
  const Count copies = flow ? count : 1;
  const bool check =
      ensemble.settings.check && (flow || ensemble.settings.dynamics == Dynamics::sde);

  PathDriver plain = driver(ensemble, PathDriver::Use::plain);
  const Counter counter(plain, f0_, copies, tally);
  // Checked paths wait here for their twins, a bounded number at a time.
  const Count chunk = check ? 4096 : end - begin;
  std::vector<PathState<double>> waiting(check ? chunk / paths_per_check : 0);
  const auto slot = [&](const PathState<double>& path) -> PathState<double>& {
    return waiting[static_cast<Count>(path.id) / paths_per_check % waiting.size()];
  };
  for (Count from = begin; from < end; from += chunk) {
    const Count to = std::min(from + chunk, end);
    const auto count_one = [&](const PathState<double>& path) {
      counter.count(path);
      tally.totals.steps += steps_count * static_cast<Count>(path.steps);
      if (check && static_cast<Count>(path.id) % paths_per_check == 0) slot(path) = path;
    };
    if (!run_paths(plain, from, to, 1, keep_going, count_one)) return false;
    if (!check) continue;
    PathDriver fine = driver(ensemble, PathDriver::Use::half_step);
    const auto compare_one = [&](const PathState<double>& path) {
      counter.compare(slot(path), path, copies);
      tally.totals.steps += steps_count * static_cast<Count>(path.steps);
    };
    if (!run_paths(fine, round_up(from, paths_per_check), to, paths_per_check, keep_going,
                   compare_one))
      return false;
  }
  return true;
}

Trace Simulator::trace(const Ensemble& ensemble, Count index) const {
  constexpr double most_points = 2000;
  PathDriver plain = driver(ensemble, PathDriver::Use::plain);
  Path path = plain.start();
  path.state.id = ensemble.eta == 0 ? 0 : index;
  Path end = path;
  plain.walk(end);

  Trace trace;
  trace.outcome = plain.outcome(end.state).value();
  trace.steps = static_cast<Count>(end.state.steps);
  const double stride = std::max(1.0, std::ceil(end.state.steps / most_points));
  for (path.state.stop.most_steps = 0; trace.time.empty() || path.state.steps < end.state.steps;
       path.state.stop.most_steps = std::min(path.state.steps + stride, end.state.steps)) {
    plain.walk(path);
    double apart = 0;
    for (std::size_t k = 0; k < path.weights.size(); ++k)
      apart += square(path.weights[k] - end.weights[k]);
    trace.time.push_back(path.state.time);
    trace.loss.push_back(path.state.loss);
    trace.distance.push_back(path.state.distance);
    trace.farthest.push_back(path.state.farthest);
    trace.to_endpoint.push_back(std::sqrt(apart));
  }
  return trace;
}

bool Simulator::feasible(const Ensemble& ensemble) const {
  const PathSettings& settings = ensemble.settings;
  if (settings.dynamics != Dynamics::sgd || ensemble.eta == 0) return true;
  // With a small η, SGD takes as long as gradient flow. A fifth of the budget leaves room for
  // noise.
  Ensemble flow = ensemble;
  flow.eta = 0;
  flow.settings.scheme = Scheme::trapezoid;
  flow.settings.step = 1;
  flow.settings.stop_on_exit = false;
  PathDriver plain = driver(flow, PathDriver::Use::plain);
  Path path = plain.start();
  plain.walk(path);
  const bool stationary = path.state.distance == 0;
  return stationary || path.state.time / ensemble.eta <= sgd_step_budget * settings.budget / 5;
}

}  // namespace sgdphase
