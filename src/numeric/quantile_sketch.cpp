#include "sgdphase/numeric/quantile_sketch.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <utility>

namespace sgdphase {
namespace {

/// The fewest buckets in a factor of two at which a bucket's middle is within 2% of its ends.
constexpr int coarsest_per_octave = 18;
constexpr int finest_per_octave = coarsest_per_octave << 9U;
constexpr int lowest_octave = -1075;  // Below every double.

/// A stored bucket is key × 2^38 + count. The keys need 25 bits and a sign.
constexpr std::int64_t count_limit = std::int64_t{1} << 38U;
constexpr std::size_t header_words = 1 + sizeof(ExactSum) / sizeof(std::int64_t);

std::int64_t finest_key(double value) {
  if (value == 0) return 0;
  const auto key = 1 + static_cast<std::int64_t>(finest_per_octave *
                                                 (std::log2(std::abs(value)) - lowest_octave));
  return value < 0 ? -key : key;
}

std::int64_t coarser_key(std::int64_t key, std::int64_t doublings) {
  if (key == 0) return 0;
  const std::int64_t size = 1 + (std::abs(key) - 1) / (std::int64_t{1} << doublings);
  return key < 0 ? -size : size;
}

double middle_of(std::int64_t key, std::int64_t level) {
  if (key == 0) return 0;
  const double octaves = std::ldexp(std::abs(key) - 0.5, level) / finest_per_octave;
  return std::copysign(std::exp2(lowest_octave + octaves), key);
}

}  // namespace

QuantileSketch::QuantileSketch(int decades)
    : capacity_(
          2 + std::ceil(decades * coarsest_per_octave * std::numbers::ln10 / std::numbers::ln2)) {}

void QuantileSketch::add(double value, Count times) {
  sum_.add(value, times);
  if (times == 0) return;
  insert({coarser_key(finest_key(value), level_), times});
  fit();
}

QuantileSketch& QuantileSketch::operator+=(const QuantileSketch& other) {
  sum_ += other.sum_;
  coarsen_to(other.level_);
  for (const Bucket& bucket : other.buckets_) {
    insert({coarser_key(bucket.key, level_ - other.level_), bucket.count});
  }
  fit();
  return *this;
}

Count QuantileSketch::count() const {
  Count total = 0;
  for (const Bucket& bucket : buckets_) total += bucket.count;
  return total;
}

double QuantileSketch::mean() const {
  return buckets_.empty() ? not_a_number : sum_.value() / count();
}

double QuantileSketch::quantile(double share) const {
  if (buckets_.size() <= 1) return mean();  // Exact if all the values are equal.
  const double rank = share * (count() - 1);
  return std::lerp(value_at(std::floor(rank)), value_at(std::ceil(rank)), rank - std::floor(rank));
}

std::size_t QuantileSketch::word_count() const { return header_words + capacity_; }

void QuantileSketch::write(std::span<std::int64_t> words) const {
  std::ranges::fill(words, 0);
  words[0] = level_;
  std::memcpy(&words[1], &sum_, sizeof(sum_));
  std::ranges::transform(buckets_, words.begin() + header_words,
                         [](Bucket bucket) { return bucket.key * count_limit + bucket.count; });
}

void QuantileSketch::read(std::span<const std::int64_t> words) {
  level_ = words[0];
  std::memcpy(static_cast<void*>(&sum_), &words[1], sizeof(sum_));
  buckets_.clear();
  for (const std::int64_t word : words.subspan(header_words, capacity_)) {
    if (word == 0) break;
    const Count count = static_cast<std::uint64_t>(word) % count_limit;
    buckets_.push_back({(word - count) / count_limit, count});
  }
}

void QuantileSketch::insert(Bucket bucket) {
  const auto place = std::ranges::lower_bound(buckets_, bucket.key, {}, &Bucket::key);
  if (place != buckets_.end() && place->key == bucket.key) {
    place->count += bucket.count;
  } else {
    buckets_.insert(place, bucket);
  }
}

void QuantileSketch::coarsen_to(std::int64_t level) {
  if (level <= level_) return;
  for (const Bucket& bucket : std::exchange(buckets_, {})) {
    insert({coarser_key(bucket.key, level - level_), bucket.count});
  }
  level_ = level;
}

void QuantileSketch::fit() {
  while (buckets_.size() > capacity_) coarsen_to(level_ + 1);
}

double QuantileSketch::value_at(Count rank) const {
  for (const Bucket& bucket : buckets_) {
    if (rank < bucket.count) return middle_of(bucket.key, level_);
    rank -= bucket.count;
  }
  return not_a_number;
}

}  // namespace sgdphase
