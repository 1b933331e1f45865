#pragma once

#include <cmath>

namespace sgdphase {

/// value + slope · ε with ε² = 0: forward-mode differentiation, to higher orders by nesting. It has
/// the vocabulary of a SIMD pack, and like a pack it cannot be compared.
template <class T>
struct Dual {
  T value = 0;
  T slope = 0;

  Dual() = default;
  Dual(double constant) : value(constant) {}
  Dual(T x, T dx) : value(x), slope(dx) {}

  friend Dual operator-(Dual x) { return {-x.value, -x.slope}; }
  friend Dual operator+(Dual x, Dual y) { return {x.value + y.value, x.slope + y.slope}; }
  friend Dual operator-(Dual x, Dual y) { return {x.value - y.value, x.slope - y.slope}; }
  friend Dual operator*(Dual x, double c) { return {x.value * c, x.slope * c}; }
  friend Dual operator*(double c, Dual x) { return x * c; }
  friend Dual operator*(Dual x, Dual y) {
    return {x.value * y.value, x.slope * y.value + x.value * y.slope};
  }
  friend Dual operator/(Dual x, Dual y) {
    const T ratio = x.value / y.value;
    return {ratio, (x.slope - ratio * y.slope) / y.value};
  }
  Dual& operator+=(Dual y) { return *this = *this + y; }
  Dual& operator-=(Dual y) { return *this = *this - y; }
  Dual& operator*=(Dual y) { return *this = *this * y; }
  Dual& operator/=(Dual y) { return *this = *this / y; }

  friend Dual sqrt(Dual x) {
    using std::sqrt;
    const T root = sqrt(x.value);
    return {root, x.slope / (2.0 * root)};
  }
  friend Dual exp(Dual x) {
    using std::exp;
    const T power = exp(x.value);
    return {power, x.slope * power};
  }
  friend Dual log(Dual x) {
    using std::log;
    return {log(x.value), x.slope / x.value};
  }
  friend Dual tanh(Dual x) {
    using std::tanh;
    const T t = tanh(x.value);
    return {t, x.slope * (1.0 - t * t)};
  }
  friend Dual sin(Dual x) {
    using std::sin, std::cos;
    return {sin(x.value), x.slope * cos(x.value)};
  }
  friend Dual cos(Dual x) {
    using std::sin, std::cos;
    return {cos(x.value), -x.slope * sin(x.value)};
  }
  friend Dual abs(Dual x) { return max(x, -x); }
  friend Dual min(Dual x, Dual y) { return real(y) < real(x) ? y : x; }
  friend Dual max(Dual x, Dual y) { return real(x) < real(y) ? y : x; }

 private:
  template <class>
  friend struct Dual;

  static double real(Dual x) {
    if constexpr (requires { x.value.value; }) {
      return T::real(x.value);
    } else {
      return x.value;
    }
  }
};

}  // namespace sgdphase
