#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sgdphase/numeric/basics.hpp"
#include "sgdphase/numeric/exact_sum.hpp"

namespace sgdphase {

/// The mean and the quantiles of up to 2^38 finite numbers, with the same bits in any order of
/// adding and merging.
///
/// It is a histogram of log |value| that keeps only its occupied buckets. They are 0.008% wide at
/// first, and all double in width whenever more are occupied than there is room for. So the state
/// depends only on the values.
class QuantileSketch {
 public:
  /// Quantiles are right to 2% as long as the values fill no more than `decades` factors of ten,
  /// which need not adjoin.
  explicit QuantileSketch(int decades);

  /// Throws std::logic_error for an infinity or a NaN.
  void add(double value, Count times = 1);
  QuantileSketch& operator+=(const QuantileSketch& other);

  Count count() const;
  double mean() const;  ///< NaN if there are no values, as are the quantiles.
  /// Interpolates between the two nearest values, as NumPy does by default.
  double quantile(double share) const;

  /// The state takes this many words, which are all zeros if there are no values.
  std::size_t word_count() const;
  void write(std::span<std::int64_t> words) const;
  void read(std::span<const std::int64_t> words);

 private:
  struct Bucket {
    std::int64_t key;  ///< 0 for the value 0; otherwise its sign is the value's.
    Count count;
  };

  void insert(Bucket bucket);
  void coarsen_to(std::int64_t level);
  void fit();
  double value_at(Count rank) const;

  std::size_t capacity_;
  std::int64_t level_ = 0;  ///< How often the buckets have doubled.
  ExactSum sum_;
  std::vector<Bucket> buckets_;  ///< By ascending key.
};

}  // namespace sgdphase
