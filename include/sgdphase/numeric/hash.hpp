#pragma once

#include <bit>
#include <cstdint>

namespace sgdphase {

/// Folds one 64-bit value into a hash with the SplitMix64 finaliser. Random streams and stored
/// checksums depend on these bits, so unlike std::hash they are the same everywhere.
template <class Word>
constexpr std::uint64_t hash_with(std::uint64_t hash, Word value) {
  std::uint64_t x = (hash + 0x9e3779b97f4a7c15U) ^ std::bit_cast<std::uint64_t>(value);
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

}  // namespace sgdphase
