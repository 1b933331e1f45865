#include "sgdphase/numeric/replicas.hpp"

#include <algorithm>
#include <cmath>

#include "sgdphase/numeric/binomial.hpp"

namespace sgdphase {
namespace {

// Beyond any of these, the estimates are too unlike a lognormal sample, or too poor a one.
constexpr double least_positive_share = 0.9;
constexpr double least_effective_count = 2.5;  ///< (Σ x)² / Σ x²
constexpr double largest_factor = 1000;        ///< From the mean to its upper limit.

}  // namespace

void Replicas::add(double estimate) {
  ++count_;
  if (estimate == 0) return;
  ++positive_;
  sum_.add(estimate);
  sum_of_squares_.add(square(estimate));
  log_sum_.add(std::log(estimate));
  log_sum_of_squares_.add(square(std::log(estimate)));
}

Replicas& Replicas::operator+=(const Replicas& other) {
  count_ += other.count_;
  positive_ += other.positive_;
  sum_ += other.sum_;
  sum_of_squares_ += other.sum_of_squares_;
  log_sum_ += other.log_sum_;
  log_sum_of_squares_ += other.log_sum_of_squares_;
  return *this;
}

std::optional<Interval> Replicas::limits(double risk) const {
  if (count_ < least_count || positive_ < least_positive_share * count_) return std::nullopt;
  const double n = count_;
  const double effective = square(sum_.value()) / sum_of_squares_.value();
  if (!(effective >= least_effective_count)) return std::nullopt;
  // Student's limits for the logarithm of the mean.
  const double scatter =
      student_quantile(effective - 1, risk) * std::sqrt(std::max(n / effective - 1, 0.0) / (n - 1));

  // A skewed sample that lacks its rare large values has a small mean and a small scatter too. The
  // logarithms' variance v does not shrink like that. A lognormal mean is exp(m + v/2), so the
  // uncertainties of m and of v/2 are added above.
  const double k = positive_;
  const double v =
      std::max(log_sum_of_squares_.value() - square(log_sum_.value()) / k, 0.0) / (k - 1);
  const double of_m = student_quantile(k - 1, risk) * std::sqrt(v / k);
  const double of_v = v / 2 * ((k - 1) / chi_square_quantile(k - 1, risk / 2) - 1);
  const double above = std::exp(std::hypot(scatter, of_m, of_v));
  if (above > largest_factor) return std::nullopt;
  // By Markov's inequality, the mean is seldom 2/risk times too large, whatever the law.
  return Interval{mean() * std::max(std::exp(-scatter), risk / 2), mean() * above};
}

}  // namespace sgdphase
