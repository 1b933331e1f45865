#pragma once

#include <numbers>
#include <utility>

#include "sgdphase/numeric/pack.hpp"

namespace sgdphase {

/// Threefry-2x64 with 13 rounds (Salmon, Moraes, Dror and Shaw, 2011), on words or packs of them.
template <class Word>
std::array<Word, 2> threefry(const std::array<Word, 2>& key, const std::array<Word, 2>& counter) {
  constexpr std::array rotations{16, 42, 12, 31, 16, 32, 24, 21};
  const std::array schedule{key[0], key[1], key[0] ^ key[1] ^ 0x1bd11bdaa9fc1a22U};
  Word a = counter[0] + key[0];
  Word b = counter[1] + key[1];
#pragma GCC unroll 13
  for (unsigned round = 0; round < 13; ++round) {
    a += b;
    b = ((b << rotations[round % 8]) | (b >> (64 - rotations[round % 8]))) ^ a;
    if (round % 4 == 3) {
      const unsigned injection = round / 4 + 1;
      a += schedule[injection % 3];
      b += schedule[(injection + 1) % 3] + injection;
    }
  }
  return {a, b};
}

/// Random numbers that are a function of a key, a path, a position along it and an index, and so
/// do not depend on the lane or on the other lanes.
class RandomField {
 public:
  explicit RandomField(std::uint64_t key) : key_(key) {}

  /// The room that normals() needs to write `count` numbers.
  template <class T>
  static constexpr int room_for(int count) {
    constexpr int at_once = 4 * lanes_in<Pack> / lanes_in<T>;
    return (count + at_once - 1) / at_once * at_once;
  }

  /// Standard normals in single precision, which reach 6.6 standard deviations.
  void normals(const Pack& path, const Pack& position, int count, Pack* out) const {
    for (int k = 0; k < count; k += 4) {
      std::ranges::copy(four_normals(bits(path, position, Pack(k / 4))), out + k);
    }
  }

  /// The same numbers for one path, whose lanes run along the index.
  void normals(double path, double position, int count, double* out) const {
    Pack block(0.0);
    for (int lane = 0; lane < lanes_in<Pack>; ++lane) set_lane(block, lane, lane);
    for (int k = 0; k < count; k += 4 * lanes_in<Pack>, block += Pack(lanes_in<Pack>)) {
      const auto four = four_normals(bits(Pack(path), Pack(position), block));
      for (int j = 0; j < 4 * lanes_in<Pack>; ++j) out[k + j] = lane_of(four[j % 4], j / 4);
    }
  }

  /// Uniform on (0, 1), independent of the normals.
  Pack uniform(const Pack& path, const Pack& position) const {
    const Words one_to_two = (bits(path, position, Pack(-1.0))[0] >> 12U) | 0x3ff0000000000000U;
    return std::bit_cast<Pack>(one_to_two) - (1 - 0x1p-53);
  }
  double uniform(double path, double position) const {
    return lane_of(uniform(Pack(path), Pack(position)), 0);
  }

 private:
  using Words [[gnu::vector_size(sizeof(Pack))]] = std::uint64_t;
  using Halves [[gnu::vector_size(sizeof(Pack))]] = std::int32_t;
  using Singles [[gnu::vector_size(sizeof(Pack))]] = float;
  using Floats = xsimd::batch<float>;

  std::array<Words, 2> bits(const Pack& path, const Pack& position, const Pack& block) const {
    return threefry<Words>({Words{} + key_, std::bit_cast<Words>(path)},
                           {std::bit_cast<Words>(position), std::bit_cast<Words>(block)});
  }

  /// Box–Muller, with two transforms in the two halves of each lane.
  static std::array<Pack, 4> four_normals(const std::array<Words, 2>& bits) {
    const auto real = [](Halves whole) {
      return std::bit_cast<Floats>(__builtin_convertvector(whole, Singles)) + 0.5F;
    };
    const Floats uniform = real(std::bit_cast<Halves>(bits[0]) & 0x7fffffff) * 0x1p-31F;
    const Floats radius = sqrt(-2.0F * log(uniform));
    // A quarter of the angle needs no range reduction, whose branch would depend on other lanes.
    constexpr float eighth_turn = 0x1p-31F * 0.25F * 3.1415925F;
    auto [sine, cosine] = sincos(real(std::bit_cast<Halves>(bits[1])) * eighth_turn);
    for (int doubling = 0; doubling < 2; ++doubling) {
      cosine = 1.0F - 2.0F * square(std::exchange(sine, 2.0F * sine * cosine));
    }
    const auto first = widen(radius * cosine);
    const auto second = widen(radius * sine);
    return {first[0], first[1], second[0], second[1]};
  }

  /// The two floats in each lane as doubles: each is moved into place and its exponent rebased.
  static std::array<Pack, 2> widen(const Floats& pairs) {
    const auto upper = [](Words x) {
      const Words moved = (x & 0x8000000000000000U) | ((x & 0x7fffffff00000000U) >> 3U);
      return std::bit_cast<Pack>(moved) * 0x1p896;
    };
    return {upper(std::bit_cast<Words>(pairs) << 32U), upper(std::bit_cast<Words>(pairs))};
  }

  std::uint64_t key_;
};

}  // namespace sgdphase
