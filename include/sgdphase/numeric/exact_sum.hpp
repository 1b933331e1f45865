#pragma once

#include <array>
#include <cstdint>

namespace sgdphase {

/// A sum of up to 2^38 finite doubles that has the same bits in any order of adding and merging.
///
/// Terms are cut into 24-bit digits on one absolute scale, and digits add without carries. The
/// four highest places that any term reaches are kept: at least 72 bits of the largest term.
class ExactSum {
 public:
  /// Throws std::logic_error for an infinity or a NaN.
  void add(double term, std::int64_t times = 1);
  ExactSum& operator+=(const ExactSum& other);
  double value() const;

 private:
  void raise_to(std::int64_t top);

  std::int64_t top_ = 0;  ///< The place of digits_[0].
  std::array<std::int64_t, 4> digits_{};
};

}  // namespace sgdphase
