#include "sgdphase/numeric/binomial.hpp"

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include <map>
#include <tuple>

namespace sgdphase {
namespace {

constexpr boost::math::policies::policy<boost::math::policies::promote_double<false>> in_doubles;

}  // namespace

Interval binomial_limits(Count successes, Count trials, double risk) {
  // Inverting takes longer than a cell's other work, and a sweep asks for the same few limits.
  thread_local std::map<std::tuple<Count, Count, double>, Interval> known;
  if (known.size() > 100'000) known.clear();
  const auto [entry, is_new] = known.try_emplace({successes, trials, risk});
  if (is_new) {
    const double k = successes;
    const double n = trials;
    entry->second = {k == 0 ? 0 : boost::math::ibeta_inv(k, n - k + 1, risk / 2, in_doubles),
                     k == n ? 1 : boost::math::ibetac_inv(k + 1, n - k, risk / 2, in_doubles)};
  }
  return entry->second;
}

double student_quantile(double degrees_of_freedom, double risk) {
  const double x = boost::math::ibetac_inv(0.5, degrees_of_freedom / 2, risk, in_doubles);
  return std::sqrt(degrees_of_freedom * x / (1 - x));
}

double chi_square_quantile(double degrees_of_freedom, double probability) {
  return 2 * boost::math::gamma_p_inv(degrees_of_freedom / 2, probability, in_doubles);
}

}  // namespace sgdphase
