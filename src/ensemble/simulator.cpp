#include "sgdphase/ensemble/simulator.hpp"

#include <algorithm>
#include <cmath>

#include "sgdphase/ensemble/path_counter.hpp"
#include "sgdphase/ensemble/splitting.hpp"

namespace sgdphase {
namespace {

/// paths.check repeats one path in so many.
constexpr Count paths_per_check = 4;
/// Near the least normal double.
constexpr double least_resolution = 1e-300;

Count round_up(Count value, Count multiple) { return (value + multiple - 1) / multiple * multiple; }

/// Runs the paths first, first + stride, ... below `end`, and hands each one's end to `use`.
template <class Use>
bool run_paths(PathDriver& driver, Count first, Count end, Count stride,
               const KeepGoing& keep_going, Use use) {
  return driver.run(
      round_up(std::max<Count>(end - first, 0), stride) / stride,
      [&](Count k, Path& path) {
        path = driver.start();
        path.state.id = first + k * stride;
      },
      [&](Count /*k*/, const Path& path) { use(path); }, keep_going);
}

}  // namespace

Simulator::Simulator(PathModel model) : model_(std::move(model)) {
  // Of all the steppers, this one needs the least memory.
  const auto lanes =
      model_.kernel->lanes({.dynamics = Dynamics::sgd, .batch = infinity, .one_path = true});
  for (int lane = 0; lane < lanes->size(); ++lane) {
    lanes->set_state(lane, {.stop = {.max_steps = 0}});
    lanes->set_weights(lane, lanes->start());
  }
  lanes->advance();
  start_loss_ = lanes->state(0).loss;
}

PathDriver Simulator::driver(const Ensemble& ensemble, PathDriver::Use use) const {
  const double f0 = start_loss_ + model_.least_loss;
  const double resolution = std::max(model_.resolution, least_resolution);
  const double target = std::max(ensemble.settings.tolerance * f0, resolution) - model_.least_loss;
  // The trapezoid extrapolates the noise, which inflates it wherever a step crosses a kink.
  const Scheme scheme =
      model_.smooth || ensemble.deterministic() ? ensemble.settings.scheme : Scheme::euler;
  return {*model_.kernel, ensemble, {start_loss_, f0, target, resolution}, scheme, use};
}

std::optional<Tally> Simulator::run(const Ensemble& ensemble, Count first, Count count,
                                    const KeepGoing& keep_going) const {
  Tally tally(ensemble.settings, ensemble.radii.size());
  if (count == 0) return tally;
  const std::optional<bool> worthwhile = feasible(ensemble, keep_going);
  if (!worthwhile) return std::nullopt;
  if (!*worthwhile) {
    tally.totals.paths = tally.totals.skipped = count;
    return tally;
  }
  if (!count_paths(ensemble, first, count, keep_going, tally)) return std::nullopt;
  if (ensemble.settings.rare && !ensemble.deterministic()) {
    PathDriver splitting = driver(ensemble, PathDriver::Use::splitting);
    const Ensemble ahead = flow_ahead_of(ensemble);
    PathDriver flow = driver(ahead, PathDriver::Use::look_ahead);
    if (!split_paths(splitting, flow, first, count, keep_going, tally)) return std::nullopt;
  }
  return tally;
}

bool Simulator::count_paths(const Ensemble& ensemble, Count first, Count count,
                            const KeepGoing& keep_going, Tally& tally) const {
  // Without noise, path 0 stands for them all, and only the run that holds it counts its steps.
  const bool alone = ensemble.deterministic();
  const Count begin = alone ? 0 : first;
  const Count end = alone ? 1 : first + count;
  const Count steps_count = !alone || first == 0 ? 1 : 0;
  const bool check = ensemble.settings.check && !ensemble.iterates();

  PathDriver plain = driver(ensemble, PathDriver::Use::plain);
  const PathCounter counter(model_, plain, alone ? count : 1, tally);
  // Checked paths wait here for their twins, a bounded number at a time.
  const Count chunk = check ? 4096 : end - begin;
  std::vector<Path> waiting(check ? chunk / paths_per_check : 0);
  const auto slot = [&](const Path& path) -> Path& {
    return waiting[static_cast<Count>(path.state.id) / paths_per_check % waiting.size()];
  };
  for (Count from = begin; from < end; from += chunk) {
    const Count to = std::min(from + chunk, end);
    const auto count_one = [&](const Path& path) {
      counter.count(path);
      tally.totals.steps += steps_count * static_cast<Count>(path.state.steps);
      if (check && static_cast<Count>(path.state.id) % paths_per_check == 0) {
        slot(path) = {.state = path.state,
                      .convergence = {path.convergence.passage},
                      .outcome = path.outcome};
      }
    };
    if (!run_paths(plain, from, to, 1, keep_going, count_one)) return false;
    if (!check) continue;
    PathDriver fine = driver(ensemble, PathDriver::Use::half_step);
    const auto compare_one = [&](const Path& path) {
      counter.compare(slot(path), path);
      tally.totals.steps += steps_count * static_cast<Count>(path.state.steps);
    };
    if (!run_paths(fine, round_up(from, paths_per_check), to, paths_per_check, keep_going,
                   compare_one))
      return false;
  }
  return true;
}

}  // namespace sgdphase
