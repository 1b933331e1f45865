#pragma once

#include <optional>

#include "sgdphase/numeric/basics.hpp"
#include "sgdphase/numeric/exact_sum.hpp"

namespace sgdphase {

/// Independent, unbiased estimates of one positive number, whose law may be very skewed. They
/// merge to the same bits in any order.
class Replicas {
 public:
  /// Fewer than this say too little of their own law to give limits.
  static constexpr Count least_count = 8;

  void add(double estimate);
  Replicas& operator+=(const Replicas& other);

  double mean() const { return sum_.value() / count_; }

  /// Approximate limits that miss the number with probability at most `risk`. Nothing if the
  /// estimates show that their mean rests on values too rare to have been seen.
  std::optional<Interval> limits(double risk) const;

 private:
  Count count_ = 0;
  Count positive_ = 0;
  ExactSum sum_, sum_of_squares_;
  ExactSum log_sum_, log_sum_of_squares_;  ///< Over the positive ones.
};

}  // namespace sgdphase
