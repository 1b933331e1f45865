#include "sgdphase/theory/advice.hpp"

#include <boost/math/tools/minima.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "sgdphase/theory/bisection.hpp"
#include "sgdphase/theory/verdict.hpp"

namespace sgdphase {
namespace {

Enclosure known_exactly(const Constants& c) { return {c, c, c}; }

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

}  // namespace

std::optional<int> binding_condition(const Enclosure& ball, double f0, double r) {
  const Enclosed limit = largest_eta(ball, f0, r);
  const bool proved = limit.lower > 0;
  const double eta = proved ? limit.lower : limit.upper;
  const Verdict beyond = judge(known_exactly(proved ? ball.proved : ball.attained), f0, r,
                               eta > 0 ? std::nextafter(eta, infinity) : 0);
  if (beyond.condition3 == Truth::fails) return 3;
  if (beyond.condition4 == Truth::fails) return 4;
  if (beyond.condition5 == Truth::fails) return 5;
  return std::nullopt;
}

std::optional<BestRadius> best_radius(const Landscape& landscape, double f0, double r, double eta) {
  const auto p_at = [&](double radius) {
    return judge(known_exactly(landscape.proved(radius)), f0, radius, eta).p.upper;
  };
  // p is infinite beyond the radius at which θ reaches 0, and grows like 1/r below its minimum.
  constexpr int most_octaves = 64;
  BestRadius best{r, p_at(r)};
  for (const double factor : {0.5, 2.0}) {
    for (int octave = 0; octave < most_octaves; ++octave) {
      const BestRadius next{factor * best.r, p_at(factor * best.r)};
      if (std::isfinite(best.p) && next.p >= best.p) break;
      best = next;
    }
    if (!std::isfinite(best.p)) return std::nullopt;
  }
  constexpr int bits = 10;
  const double factor = boost::math::tools::brent_find_minima(
                            [&](double x) { return -best.p / p_at(x * best.r); }, 0.5, 2.0, bits)
                            .first;
  const BestRadius refined{factor * best.r, p_at(factor * best.r)};
  return refined.p < best.p ? refined : best;
}

Guarantee guarantee(const std::function<ProvedBall(double N)>& ball_at, double given_N,
                    ExitBound bound, double delta) {
  const auto enough = [&](const ProvedBall& ball, double eta) {
    const Verdict verdict = judge(known_exactly(ball.constants), ball.f0, ball.r, eta);
    if (bound == ExitBound::p_sharp) return verdict.p_sharp <= delta;
    return verdict.theorem4 == Truth::holds && verdict.p.upper <= delta;
  };
  const auto proofs_eta = [](const Constants& c) {
    const double by_theta = c.g_max > 0 ? c.a_min / (2 * c.g_max) : infinity;
    return largest_rounded_eta(
        [&](double eta) { return eta <= by_theta && eta <= 0.25 / c.b_max; });
  };
  const auto suffices = [&](double N) {
    const ProvedBall ball = ball_at(N);
    const double eta0 = proofs_eta(ball.constants);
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
  found.eta0 = proofs_eta(ball_at(found.N).constants);
  return found;
}

}  // namespace sgdphase
