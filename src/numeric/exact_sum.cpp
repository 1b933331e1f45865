#include "sgdphase/numeric/exact_sum.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace sgdphase {
namespace {

constexpr int digit_bits = 24;
constexpr int lowest_exponent = -1080;  // Place 0 lies below every double.

int exponent_of(std::int64_t place) { return lowest_exponent + digit_bits * place; }

}  // namespace

void ExactSum::add(double term, std::int64_t times) {
  if (!std::isfinite(term)) throw std::logic_error("a sum was given a term that is not finite");
  if (term == 0 || times == 0) return;
  raise_to((std::ilogb(term) - lowest_exponent) / digit_bits);
  double rest = std::ldexp(term, -exponent_of(top_));
  for (std::int64_t& digit : digits_) {
    const auto whole = static_cast<std::int64_t>(rest);
    digit += whole * times;
    rest = (rest - whole) * (1U << digit_bits);
  }
}

ExactSum& ExactSum::operator+=(const ExactSum& other) {
  ExactSum aligned = other;
  aligned.raise_to(top_);
  raise_to(aligned.top_);
  for (std::size_t k = 0; k < digits_.size(); ++k) digits_[k] += aligned.digits_[k];
  return *this;
}

double ExactSum::value() const {
  double sum = 0;
  for (int k = digits_.size() - 1; k >= 0; --k) sum = sum / (1U << digit_bits) + digits_[k];
  return std::ldexp(sum, exponent_of(top_));
}

void ExactSum::raise_to(std::int64_t top) {
  if (top <= top_) return;
  const auto shift = std::min<std::int64_t>(top - top_, digits_.size());
  std::copy_backward(digits_.begin(), digits_.end() - shift, digits_.end());
  std::fill_n(digits_.begin(), shift, 0);
  top_ = top;
}

}  // namespace sgdphase
