#pragma once

#include <xsimd/xsimd.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace sgdphase {

/// One register of the instruction set being compiled for, as the compiler's own vector type.
using Register [[gnu::vector_size(sizeof(xsimd::batch<double>))]] = double;

/// One truth value for each lane of a Pack.
struct Mask {
  using Half = xsimd::batch_bool<double>;
  Half low, high;

  friend Mask operator&&(const Mask& a, const Mask& b) { return {a.low & b.low, a.high & b.high}; }
  friend Mask operator||(const Mask& a, const Mask& b) { return {a.low | b.low, a.high | b.high}; }
  friend Mask operator!(const Mask& a) { return {~a.low, ~a.high}; }
  friend bool any(const Mask& a) { return xsimd::any(a.low | a.high); }
};

/// Doubles that are computed with together. No lane's result depends on another lane.
///
/// A step is a long chain of operations that wait for each other; a second register fills the
/// waits.
struct Pack {
  using Half = xsimd::batch<double>;
  Register low, high;

  Pack() = default;
  Pack(double value) : low(value - Register{}), high(low) {}
  Pack(Register first, Register second) : low(first), high(second) {}

  friend Pack operator+(const Pack& a, const Pack& b) { return {a.low + b.low, a.high + b.high}; }
  friend Pack operator-(const Pack& a, const Pack& b) { return {a.low - b.low, a.high - b.high}; }
  friend Pack operator*(const Pack& a, const Pack& b) { return {a.low * b.low, a.high * b.high}; }
  friend Pack operator/(const Pack& a, const Pack& b) { return {a.low / b.low, a.high / b.high}; }
  friend Pack operator-(const Pack& a) { return {-a.low, -a.high}; }
  Pack& operator+=(const Pack& b) { return *this = *this + b; }
  Pack& operator-=(const Pack& b) { return *this = *this - b; }
  Pack& operator*=(const Pack& b) { return *this = *this * b; }
  Pack& operator/=(const Pack& b) { return *this = *this / b; }

#define SGDPHASE_UNARY(name) \
  friend Pack name(const Pack& a) { return {xsimd::name(Half(a.low)), xsimd::name(Half(a.high))}; }
#define SGDPHASE_BINARY(Result, name, function)           \
  friend Result name(const Pack& a, const Pack& b) {      \
    return {xsimd::function(Half(a.low), Half(b.low)),    \
            xsimd::function(Half(a.high), Half(b.high))}; \
  }
  SGDPHASE_UNARY(abs)
  SGDPHASE_UNARY(floor)
  SGDPHASE_UNARY(sqrt)
  SGDPHASE_UNARY(exp)
  SGDPHASE_UNARY(log)
  SGDPHASE_BINARY(Pack, min, min)
  SGDPHASE_BINARY(Pack, max, max)
  SGDPHASE_BINARY(Mask, operator<, lt)
  SGDPHASE_BINARY(Mask, operator<=, le)
  SGDPHASE_BINARY(Mask, operator>, gt)
  SGDPHASE_BINARY(Mask, operator==, eq)
#undef SGDPHASE_UNARY
#undef SGDPHASE_BINARY

  friend Pack select(const Mask& condition, const Pack& yes, const Pack& no) {
    return {xsimd::select(condition.low, Half(yes.low), Half(no.low)),
            xsimd::select(condition.high, Half(yes.high), Half(no.high))};
  }

  /// (e^(2x) − 1)/(e^(2x) + 1) to a few units in the last place, with one division and no branch.
  /// Networks spend most of their time here.
  [[gnu::always_inline]] friend Pack tanh(const Pack& x) {
    constexpr double saturated = 20, integer_shift = 0x1.8p52;
    const Pack t = 2.0 * select(x > saturated, saturated, select(x < -saturated, -saturated, x));
    const Pack shifted = t * std::numbers::log2e + integer_shift;
    const Pack k = shifted - integer_shift;
    const Pack r = t - k * 0x1.62e42fee00000p-1 - k * 0x1.a39ef35793c76p-33;  // t − k log 2
    // Padé's e^r = (even + odd)/(even − odd) of degree 6, which is right to 1e-18 here.
    const Pack rr = r * r;
    const Pack even = 665280.0 + rr * (75600.0 + rr * (840.0 + rr));
    const Pack odd = r * (332640.0 + rr * (10080.0 + rr * 42.0));
    const Pack power{two_to_the(shifted.low), two_to_the(shifted.high)};
    const Pack less = power - 1.0, more = power + 1.0;
    return (less * even + more * odd) / (more * even + less * odd);
  }

  // xsimd chooses how to reduce an angle by looking at every lane, so these go one by one.
  friend Pack sin(const Pack& a) {
    return a.by_lane([](double x) { return std::sin(x); });
  }
  friend Pack cos(const Pack& a) {
    return a.by_lane([](double x) { return std::cos(x); });
  }

  double sum_of_lanes() const {
#if XSIMD_VERSION_MAJOR < 9
    return xsimd::hadd(Half(low + high));
#else
    return xsimd::reduce_add(Half(low + high));
#endif
  }

 private:
  /// 2^k, for the integer k in the lowest bits.
  static Register two_to_the(Register shifted) {
    using Words [[gnu::vector_size(sizeof(Register))]] = std::uint64_t;
    return std::bit_cast<Register>((std::bit_cast<Words>(shifted) + 1023) << 52U);
  }

  template <class Work>
  Pack by_lane(Work work) const {
    auto lanes = std::bit_cast<std::array<double, 2 * Half::size>>(*this);
    for (double& x : lanes) x = work(x);
    return std::bit_cast<Pack>(lanes);
  }
};

}  // namespace sgdphase
