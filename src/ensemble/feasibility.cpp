#include <algorithm>

#include "sgdphase/ensemble/simulator.hpp"

namespace sgdphase {
namespace {

constexpr Count trial_paths = 16;
constexpr double trial_steps = 1e4;
constexpr double max_flow_steps = 2000;
constexpr double rough_step = 5;

}  // namespace

std::optional<bool> Simulator::feasible(const Ensemble& ensemble,
                                        const KeepGoing& keep_going) const {
  if (!ensemble.iterates()) return true;
  if (judged_ && judged_->eta == ensemble.eta && judged_->settings == ensemble.settings &&
      judged_->radii == ensemble.radii) {
    return judged_feasible_;
  }
  const std::optional<bool> verdict = judge_feasibility(ensemble, keep_going);
  if (verdict) judged_ = ensemble, judged_feasible_ = *verdict;
  return verdict;
}

std::optional<bool> Simulator::judge_feasibility(const Ensemble& ensemble,
                                                 const KeepGoing& keep_going) const {
  const PathSettings& settings = ensemble.settings;
  const double affordable_time = step_budget * settings.budget * ensemble.eta;
  const bool counts_steps =
      settings.horizon < infinity && settings.horizon_unit == HorizonUnit::steps;
  if (counts_steps || ensemble.horizon_time() <= affordable_time) return true;

  // With a small η, SGD takes as long as gradient flow. A fifth of the budget leaves room for
  // noise.
  const auto flow_fits = [&](double time) {
    return time * (1 - settings.momentum) <= affordable_time / 5;
  };
  if (flow_time_ && flow_time_->settings == flow_settings(ensemble) && flow_fits(flow_time_->time))
    return true;

  // Whatever the flow does, SGD may blow up or leave at once.
  PathDriver plain = driver(ensemble, PathDriver::Use::plain);
  bool ended = false;
  const bool finished = plain.run(
      [&](Count k, Path& path) {
        path = plain.start();
        path.state.id = k;
        path.pause_steps = trial_steps * std::min(settings.budget, 1.0);
        return k < (ensemble.deterministic() ? 1 : trial_paths);
      },
      [&](Count /*k*/, Path& path) {
        ended = ended || path.outcome.value_or(Outcome::unconverged) != Outcome::unconverged;
      },
      [&] { return !ended && keep_going(); });
  if (ended || !finished) return ended ? std::optional(true) : std::nullopt;
  const auto time = flow_time(ensemble, keep_going);
  return time ? std::optional(flow_fits(*time)) : std::nullopt;
}

std::array<double, 2> Simulator::flow_settings(const Ensemble& ensemble) {
  const PathSettings& settings = ensemble.settings;
  return {settings.tolerance, settings.stop_on_exit ? ensemble.radii.back() : infinity};
}

/// Until it converges or is stopped; if it does neither, until it has gone half of its way. A loss
/// that cannot converge runs to its horizon, however long that is.
std::optional<double> Simulator::flow_time(const Ensemble& ensemble,
                                           const KeepGoing& keep_going) const {
  if (flow_time_ && flow_time_->settings == flow_settings(ensemble)) return flow_time_->time;
  const PathSettings& settings = ensemble.settings;
  const Ensemble flow{
      {.step = rough_step, .tolerance = settings.tolerance, .stop_on_exit = settings.stop_on_exit},
      ensemble.site,
      0,
      ensemble.radii};
  PathDriver plain = driver(flow, PathDriver::Use::plain);
  Path path = plain.start();
  std::vector<PathState<double>> states;
  while (!path.outcome && path.state.steps < max_flow_steps) {
    path.pause_steps = path.state.steps + 4;
    if (!plain.run(path, keep_going) || !keep_going()) return std::nullopt;
    states.push_back(path.state);
  }
  double time = model_.least_loss > 0 ? infinity : path.state.time;
  if (path.state.farthest == 0) {
    time = 0;
  } else if (path.outcome != Outcome::converged && path.outcome != Outcome::stopped &&
             time < infinity) {
    time =
        std::ranges::lower_bound(states, path.state.farthest / 2, {}, &PathState<double>::farthest)
            ->time;
  }
  flow_time_ = {flow_settings(ensemble), time};
  return time;
}

}  // namespace sgdphase
