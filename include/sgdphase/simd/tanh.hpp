#pragma once

#include <numbers>

#include "sgdphase/simd/pack.hpp"

namespace sgdphase {

/// (e^(2x) − 1)/(e^(2x) + 1) to a few units in the last place, with one division. Networks spend
/// much of their time here.
[[gnu::always_inline]] inline Pack tanh(const Pack& x) {
  // Adding `shift` rounds to an integer k, and leaves the exponent of 2^(k − 1) in the low bits.
  constexpr double saturated = 20, shift = 0x1.8p52 + 1022;
  const auto as_exponent = [](Register shifted) {
    using Words [[gnu::vector_size(sizeof(Register))]] = std::uint64_t;
    return std::bit_cast<Register>(std::bit_cast<Words>(shifted) << 52U);
  };
  const Pack shifted = x * (2 * std::numbers::log2e) + shift;
  // The rounding of this remainder grows with k, but tanh flattens much faster.
  const Pack r = x - (shifted - shift) * (std::numbers::ln2 / 2);
  // odd/even equals tanh r at the eight outer zeros of T_10 on |r| ≤ (log 2)/4, and is right to
  // 1e-17 between them.
  const Pack rr = r * r;
  const Pack even = 945.709805014241 + rr * (420.3041938399642 + rr * 15.006757279990564);
  const Pack odd = r * (945.709805014241 + rr * (105.0675921685568 + rr));
  const Pack half_power(as_exponent(shifted.low), as_exponent(shifted.high));
  const Pack common = (half_power - 0.5) * (even + odd);
  const Pack ratio = (common + odd) / (common + even);
  if (!any(abs(x) > saturated)) [[likely]]
    return ratio;
  return select(x > saturated, 1.0, select(x < -saturated, -1.0, ratio));
}

}  // namespace sgdphase
