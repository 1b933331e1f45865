#include "sgdphase/theory/advice.hpp"

#include <boost/math/tools/minima.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "sgdphase/theory/bisection.hpp"

namespace sgdphase {
namespace {

/// The numbers of four significant digits are counted in order, from 1.000 at rung 0.
constexpr int rungs_per_decade = 9000;

double rung_value(int rung) {
  const int decade = std::floor(1.0 * rung / rungs_per_decade);
  return std::stod(fmt::format("{}e{}", 1000 + rung - decade * rungs_per_decade, decade - 3));
}

/// The value nearest to rung `bad` that holds, given that rung `good` does.
template <class Predicate>
double last_rung_that_holds(const Predicate& holds, int good, int bad) {
  return rung_value(last_that_holds(good, bad, [&](int rung) { return holds(rung_value(rung)); }));
}

/// The largest four-digit η that holds, where all smaller ones do too.
template <class Predicate>
double largest_rounded_eta(const Predicate& holds) {
  constexpr int extreme = 300 * rungs_per_decade;
  if (holds(infinity)) return infinity;
  if (!holds(rung_value(-extreme))) return not_a_number;
  return last_rung_that_holds(holds, -extreme, extreme);
}

/// The radius near `r` at which `cost` is least, by octaves and then by Brent's method. The cost
/// is positive, and may be infinite beyond some radius. An octave must gain `least_gain` of it.
template <class Cost>
BestRadius descend(const Cost& cost, double r, double least_gain) {
  constexpr int max_octaves = 64;
  BestRadius best{r, cost(r)};
  for (const double factor : {0.5, 2.0}) {
    for (int octave = 0; octave < max_octaves; ++octave) {
      const BestRadius next{factor * best.r, cost(factor * best.r)};
      if (std::isfinite(best.p) && next.p >= (1 - least_gain) * best.p) break;
      best = next;
    }
    if (!std::isfinite(best.p)) return best;
  }
  // Where one bound takes over from another, the cost can have minima close together.
  constexpr int parts = 6;
  const double step = std::exp2(1.0 / parts);
  const double centre = best.r;
  for (int k = 1 - parts; k < parts; ++k) {
    const double radius = centre * std::pow(step, k);
    if (const double p = cost(radius); p < (1 - least_gain) * best.p) best = {radius, p};
  }
  constexpr int bits = 10;
  const double factor =
      boost::math::tools::brent_find_minima([&](double x) { return -best.p / cost(x * best.r); },
                                            1 / step, step, bits)
          .first;
  const BestRadius refined{factor * best.r, cost(factor * best.r)};
  return refined.p < best.p ? refined : best;
}

/// 4f/|∇f| at w0, or 1 if that is 0 or infinite.
double flow_radius(const Landscape& landscape, double f0) {
  Point unused(landscape.start().size());
  const double r = 4 * std::sqrt(f0 / landscape.evaluate(Ratio::a, landscape.start(), unused));
  return std::isnormal(r) ? r : 1;
}

}  // namespace

std::optional<int> binding_condition(const Enclosure& ball, double f0, double r) {
  const Enclosed limit = largest_eta(ball, f0, r);
  const bool proved = limit.lower > 0;
  const double eta = proved ? limit.lower : limit.upper;
  const Verdict beyond = judge(ball, f0, r, eta > 0 ? std::nextafter(eta, infinity) : 0);
  const auto ends = [&](Truth truth) {
    return proved ? truth != Truth::holds : truth == Truth::fails;
  };
  if (ends(beyond.condition3)) return 3;
  if (ends(beyond.condition4)) return 4;
  if (ends(beyond.condition5)) return 5;
  return std::nullopt;
}

// p is infinite beyond the radius at which θ reaches 0, and grows like 1/r below its minimum.
std::optional<BestRadius> best_radius(const Landscape& landscape, double f0, double r, double eta,
                                      Training training) {
  const auto p_at = [&](double radius) {
    return judge(prove(landscape, radius), f0, radius, eta, training).p.upper;
  };
  const BestRadius best = descend(p_at, r, 0);
  if (!std::isfinite(best.p)) return std::nullopt;
  return best;
}

// A and B may not depend on r at all, so a search stops where an octave gains next to nothing.
double site_radius(const Landscape& landscape, double f0) {
  constexpr double least_gain = 1e-3;
  const auto flow_p = [&](double r) { return judge(prove(landscape, r), f0, r, 0).p.upper; };
  const auto inverse_eta = [&](double r) {
    return 1 / largest_eta(prove(landscape, r), f0, r).lower;
  };
  const double start = flow_radius(landscape, f0);
  if (flow_p(start) < 1) return descend(inverse_eta, start, least_gain).r;
  const BestRadius safest = descend(flow_p, start, least_gain);
  if (safest.p < 1) return descend(inverse_eta, safest.r, least_gain).r;
  return std::isfinite(safest.p) ? safest.r : start;
}

Guarantee guarantee(const std::function<ProvedBall(double N)>& ball_at, double given_N,
                    ExitBound bound, double delta, Training training) {
  const auto enough = [&](const ProvedBall& ball, double eta) {
    const Verdict verdict = judge(ball.constants, ball.f0, ball.r, eta, training);
    if (bound == ExitBound::p_sharp) return verdict.p_sharp <= delta;
    return verdict.theorem4 == Truth::holds && verdict.p.upper <= delta;
  };
  const auto proofs_eta = [&](const Constants& c) {
    const double by_theta = c.g_max > 0 ? c.a_min / (2 * c.g_max) : infinity;
    return largest_rounded_eta(
        [&](double eta) { return eta <= training.batch * std::min(by_theta, 0.25 / c.b_max); });
  };
  const auto suffices = [&](double N) {
    const ProvedBall ball = ball_at(N);
    const double eta0 = proofs_eta(ball.constants.proved);
    return eta0 > 0 && enough(ball, eta0);
  };

  Guarantee found;
  const ProvedBall given = ball_at(given_N);
  found.eta_at_given_N = largest_rounded_eta([&](double eta) { return enough(given, eta); });
  // The least N is looked for within this many decades of the given one.
  constexpr int reach = 30 * rungs_per_decade;
  const int from = rungs_per_decade * std::floor(std::log10(given_N));
  int good = from;
  while (!suffices(rung_value(good))) {
    good += rungs_per_decade;
    if (good > from + reach) return found;
  }
  found.N =
      last_rung_that_holds(suffices, good, good > from ? good - rungs_per_decade : from - reach);
  found.eta0 = proofs_eta(ball_at(found.N).constants.proved);
  return found;
}

}  // namespace sgdphase
