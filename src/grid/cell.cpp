#include "sgdphase/grid/cell.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace sgdphase {

Proof proof_for(const Ensemble& ensemble, const Verdict& verdict) {
  // Theorem 4 is about the SDE, and at η = 0 either dynamics is gradient flow.
  if (ensemble.settings.dynamics == Dynamics::sgd && ensemble.eta > 0) return {};
  return {verdict.theorem4 == Truth::holds, std::fmin(verdict.p.upper, verdict.p_sharp)};
}

Phase phase_of(const Proof& proof, const Tally::Totals& totals, const Tally::Radius& radius) {
  const Count paths = simulated_paths(totals);
  if (proof.converges) return Phase::guaranteed;
  if (paths == 0) return Phase::not_simulated;
  const auto most = [&](Count some) { return 2 * some > paths; };
  const auto phase_if = [&](Count converged, Count inside) {
    if (most(inside)) return Phase::converges_inside;
    if (most(converged)) return Phase::converges_outside;
    if (most(converged + totals.stopped)) return Phase::leaves_ball;
    const Count failed = totals.diverged + totals.hopeless;
    return most(paths - failed) ? Phase::reaches_horizon : Phase::does_not_converge;
  };
  const Phase seen = phase_if(totals.converged, radius.converged_inside);
  const Phase at_best = phase_if(totals.converged + out_of_budget_paths(totals),
                                 radius.converged_inside + radius.open);
  return seen == at_best ? seen : Phase::out_of_budget;
}

bool violates(const Proof& proof, Count exited, Count paths, const Ensemble& ensemble,
              Count cells) {
  constexpr double false_alarm = 1e-3;
  const double bound = proof.exit_bound;
  return exited > bound * paths &&
         exit_limits(exited, paths, ensemble, false_alarm / cells).lower > bound;
}

CriticalEta critical_eta(std::span<const ExitPoint> curve) {
  std::vector<ExitPoint> points;
  std::ranges::copy_if(curve, std::back_inserter(points),
                       [](const ExitPoint& point) { return !std::isnan(point.probability); });
  if (points.empty()) return {};
  const auto first = [&](auto holds) { return std::ranges::find_if(points, holds); };
  const auto maybe = first([](const ExitPoint& point) { return point.limits.upper >= 0.5; });
  const auto above = first([](const ExitPoint& point) { return point.probability >= 0.5; });
  const auto surely = first([](const ExitPoint& point) { return point.limits.lower > 0.5; });

  CriticalEta critical;
  critical.limits = {maybe == points.begin() ? 0 : std::prev(maybe)->eta,
                     surely == points.end() ? infinity : surely->eta};
  if (above == points.begin()) {
    if (above->eta == 0) critical.value = 0;
  } else if (above != points.end()) {
    const auto below = std::prev(above);
    const double share = (0.5 - below->probability) / (above->probability - below->probability);
    critical.value =
        below->eta > 0 ? below->eta * std::pow(above->eta / below->eta, share) : share * above->eta;
  }
  return critical;
}

}  // namespace sgdphase
