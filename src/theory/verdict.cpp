#include "sgdphase/theory/verdict.hpp"

#include <boost/math/tools/minima.hpp>

#include <algorithm>
#include <bit>
#include <cmath>

#include "sgdphase/theory/bisection.hpp"

namespace sgdphase {
namespace {

/// Theorem 4's quantities for one set of constants, numbered as in docs/theory.md. Each is monotone
/// in the constants, so bounds on those give bounds on it.
class Conditions {
 public:
  Conditions(const Constants& c, double f0, double r, double eta)
      : A_(c.a_min),
        eta_B_(times_eta(eta, c.b_max)),
        eta_G_(times_eta(eta, c.g_max)),
        reach_(2 * std::sqrt(f0) / r) {}

  double theta() const { return A_ - eta_G_; }
  double p() const {
    if (theta() <= 0) return infinity;
    if (reach_ == 0 && theta() > 0) return 0;
    return reach_ / std::sqrt(theta()) * (1 + std::sqrt(eta_G_ / theta()) + std::sqrt(eta_B_));
  }

  bool condition3() const { return theta() > 0; }
  bool condition4() const { return eta_B_ <= 0.25; }
  bool condition5() const { return p() < 1; }
  bool theorem4() const { return condition3() && condition4() && condition5(); }

  /// The least p_m^m of Theorem S. Every m gives a bound, so the search cannot make it wrong.
  double p_sharp() const {
    if (reach_ == 0) return 0;
    if (!(theta() > 0 && p_m(0) < 1)) return 1;
    if (eta_B_ == 0) return 0;
    const double span = theta() / A_ / eta_B_;  // θ_m falls to 0 at m = 2 + span.
    const auto log_bound = [&](double share) {
      return (2 + share * span) * std::log(p_m(share * theta() / A_));
    };
    constexpr int bits = 16;
    const double least = boost::math::tools::brent_find_minima(log_bound, 0.0, 1.0, bits).second;
    const double bound = std::min(square(p_m(0)), std::exp(least));
    return std::max(bound, std::numeric_limits<double>::min());  // 0 would claim certainty.
  }

 private:
  /// Without noise B and G play no part, even where they are unbounded.
  static double times_eta(double eta, double constant) {
    return eta == 0 || constant <= 0 ? 0 : eta * constant;
  }

  /// p_m for x = (m − 2)ηB.
  double p_m(double x) const {
    const double theta_m = theta() - x * A_;
    if (theta_m <= 0) return infinity;
    return reach_ / std::sqrt(theta_m) * (std::sqrt(A_ / theta_m) + std::sqrt(eta_B_ + x));
  }

  double A_;
  double eta_B_;
  double eta_G_;
  double reach_;  ///< 2√f0 / r
};

/// Bisects the bit patterns of the doubles, which are ordered as their values are.
double supremum_of_eta(const Constants& c, double f0, double r) {
  if (std::isnan(c.a_min)) return not_a_number;
  const auto holds = [&](double eta) { return Conditions(c, f0, r, eta).theorem4(); };
  if (!holds(0)) return 0;
  if (holds(infinity)) return infinity;
  const auto holds_at = [&](Count bits) { return holds(std::bit_cast<double>(bits)); };
  return std::bit_cast<double>(last_that_holds(0, std::bit_cast<Count>(infinity), holds_at));
}

}  // namespace

Verdict judge(const Enclosure& ball, double f0, double r, double eta) {
  const Conditions worst(ball.proved, f0, r, eta);
  const Conditions best(ball.attained, f0, r, eta);
  const Conditions paper(ball.paper, f0, r, eta);
  const auto truth = [&](bool (Conditions::*condition)() const) {
    if ((worst.*condition)()) return Truth::holds;
    return (best.*condition)() ? Truth::undecided : Truth::fails;
  };
  return {.theta = {worst.theta(), best.theta(), paper.theta()},
          .p = {best.p(), worst.p(), paper.p()},
          .p_sharp = worst.p_sharp(),
          .condition3 = truth(&Conditions::condition3),
          .condition4 = truth(&Conditions::condition4),
          .condition5 = truth(&Conditions::condition5),
          .theorem4 = truth(&Conditions::theorem4),
          .theorem4_paper = paper.theorem4()};
}

Enclosed largest_eta(const Enclosure& ball, double f0, double r) {
  return {supremum_of_eta(ball.proved, f0, r), supremum_of_eta(ball.attained, f0, r),
          supremum_of_eta(ball.paper, f0, r)};
}

}  // namespace sgdphase
