#include "sgdphase/ensemble/path_driver.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "sgdphase/ensemble/splitting.hpp"
#include "sgdphase/numeric/hash.hpp"

namespace sgdphase {
namespace {

/// Relaxation times that a path may spend without halving its least loss, at paths.budget = 1.
constexpr double patience = 1000;
/// A path has diverged when it is this many times as far from w0 as w0 is from the origin.
constexpr double escape_factor = 1e6;

std::uint64_t stream_key(const Ensemble& ensemble, PathDriver::Use use) {
  std::uint64_t key = hash_with(ensemble.settings.seed, Count{use == PathDriver::Use::splitting});
  for (const double value :
       {ensemble.eta, ensemble.site.N, ensemble.site.gamma, 1.0 * ensemble.site.depth}) {
    key = hash_with(key, value);
  }
  return key;
}

Dynamics dynamics_of(const Ensemble& ensemble) {
  return ensemble.eta == 0 ? Dynamics::sde : ensemble.settings.dynamics;  // Gradient flow.
}

bool overflowed(const PathState<double>& state) {
  return !std::isfinite(state.loss + state.distance + state.farthest + state.clock);
}

}  // namespace

PathDriver::PathDriver(const Kernel& kernel, const Ensemble& ensemble, double target_loss, Use use)
    : ensemble_(ensemble), key_(stream_key(ensemble, use)) {
  const PathSettings& settings = ensemble.settings;
  lanes_ = kernel.lanes({
      .dynamics = dynamics_of(ensemble),
      .scheme = settings.scheme,
      .eta = ensemble.eta,
      .refinement = use == Use::half_step ? settings.step / 2 : settings.step,
      .target_loss = target_loss,
      .key = key_,
      .halved_noise = use == Use::half_step,
      .single_steps = use == Use::single_steps,
      .most_decay = use == Use::splitting ? settings.step * generation_length / 4 : infinity,
  });
  start_.weights = lanes_->start();
  const auto& w0 = start_.weights;
  const double size = std::sqrt(std::inner_product(w0.begin(), w0.end(), w0.begin(), 1.0));
  const double largest = ensemble.radii.empty() ? 0 : ensemble.radii.back();
  start_.state.stop = {
      .least_loss = target_loss,
      .most_farthest = settings.stop_on_exit ? largest : std::max(largest, escape_factor * size),
      .most_stall = patience * settings.budget,
      .most_steps =
          dynamics_of(ensemble) == Dynamics::sgd ? sgd_step_budget * settings.budget : infinity,
  };
}

std::optional<Outcome> PathDriver::outcome(const PathState<double>& state) const {
  const StopCriteria<double>& stop = start_.state.stop;
  if (overflowed(state)) return Outcome::diverged;
  if (state.farthest > stop.most_farthest) {
    return ensemble_.settings.stop_on_exit ? Outcome::stopped : Outcome::diverged;
  }
  if (state.loss <= stop.least_loss) return Outcome::converged;
  if (state.clock - state.record_clock >= stop.most_stall || state.steps >= stop.most_steps) {
    return Outcome::unconverged;
  }
  return std::nullopt;
}

bool PathDriver::walk(Count count, const std::function<const Path&(Count)>& source,
                      const std::function<void(Count, const Lanes&, int)>& sink,
                      const KeepGoing& keep_going) {
  constexpr Count idle = -1;
  constexpr int pauses_between_polls = 32;
  std::vector<Count> occupant(lanes_->size(), idle);
  Count started = 0;
  Count finished = 0;
  std::uint32_t paused = (std::uint64_t{1} << lanes_->size()) - 1;
  for (Count round = 1;; ++round) {
    for (; paused != 0; paused &= paused - 1) {
      const int lane = std::countr_zero(paused);
      if (occupant[lane] != idle) {
        sink(occupant[lane], *lanes_, lane);
        ++finished;
      }
      // An idle lane walks a path that nobody counts, so that it holds ordinary numbers.
      occupant[lane] = started < count ? started++ : idle;
      lanes_->put(lane, occupant[lane] == idle ? start_ : source(occupant[lane]));
    }
    if (finished == count) return true;
    paused = lanes_->advance();
    if ((paused == 0 || round % pauses_between_polls == 0) && !keep_going()) return false;
  }
}

void PathDriver::walk(Path& path) {
  walk(
      1, [&](Count) -> const Path& { return path; },
      [&](Count, const Lanes& lanes, int lane) { lanes.get(lane, path); }, [] { return true; });
}

std::size_t balls_left(const PathState<double>& state, std::span<const double> radii) {
  if (overflowed(state)) return radii.size();
  return std::ranges::lower_bound(radii, state.farthest) - radii.begin();
}

}  // namespace sgdphase
