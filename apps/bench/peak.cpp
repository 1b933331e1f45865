// Compiled for the processor that builds it.

#include "peak.hpp"

#include <ctime>

#include "sgdphase/simd/lanewise.hpp"

double peak_multiply_adds() {
  using sgdphase::Register;
  constexpr long rounds = 50'000'000;
  std::array<Register, 12> chains{};
  const std::clock_t began = std::clock();
  for (double offset = began; Register & chain : chains) chain += ++offset;
  for (long round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (Register& chain : chains) chain = chain * 0.5 + 1;
  }
  for (const Register& chain : chains) [[maybe_unused]] volatile const Register kept = chain;
  const double seconds = static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC;
  return rounds * chains.size() * sgdphase::lanes_in<Register> / seconds;
}
