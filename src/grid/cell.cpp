#include "sgdphase/grid/cell.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace sgdphase {

Phase phase_of(const Verdict& verdict, const Tally::Totals& totals, const Tally::Radius& radius) {
  const auto most = [&](Count paths) { return 2 * paths > totals.paths; };
  if (verdict.theorem4 == Truth::holds) return Phase::guaranteed;
  if (totals.paths == 0) return Phase::not_simulated;
  if (most(radius.converged_inside)) return Phase::converges_inside;
  if (most(totals.converged)) return Phase::converges_outside;
  if (most(totals.converged + totals.stopped)) return Phase::leaves_ball;
  return Phase::does_not_converge;
}

bool violates(const Verdict& verdict, Count exited, Count paths, const Ensemble& ensemble,
              Count cells) {
  constexpr double false_alarm = 1e-3;
  const double bound = std::fmin(verdict.p.upper, verdict.p_sharp);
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
