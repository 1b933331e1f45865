#pragma once

#include <numbers>
#include <utility>

#include "sgdphase/simd/lanewise.hpp"

namespace sgdphase {

/// Random123 records a failed statistical test at 13 rounds, and none from 14 on.
inline constexpr unsigned threefry_rounds = 14;

/// Threefry-2x64 (Salmon, Moraes, Dror and Shaw, 2011), on words or packs of them.
template <class Word>
std::array<Word, 2> threefry(const std::array<Word, 2>& key, const std::array<Word, 2>& counter) {
  constexpr std::array rotations{16, 42, 12, 31, 16, 32, 24, 21};
  const std::array schedule{key[0], key[1], key[0] ^ key[1] ^ 0x1bd11bdaa9fc1a22U};
  Word a = counter[0] + key[0];
  Word b = counter[1] + key[1];
#pragma GCC unroll 16
  for (unsigned round = 0; round < threefry_rounds; ++round) {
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
class CounterRng {
 public:
  explicit CounterRng(std::uint64_t key) : key_(key) {}

  /// The room that normals() needs to write `count` numbers.
  template <class T>
  static constexpr int room_for(int count) {
    constexpr int at_once = std::is_same_v<T, Pack> ? 4 : 4 * lanes_in<Register>;
    return (count + at_once - 1) / at_once * at_once;
  }

  /// Standard normals in single precision, which reach 6.6 standard deviations. They begin at the
  /// index `first`, a multiple of 4.
  [[gnu::noinline, gnu::flatten]] void normals(const Pack& path, const Pack& position, int count,
                                               Pack* out, Count first = 0) const {
    // The bits wait in `out` for a second loop, because two short loops overlap better than one.
    for (int k = 0; k < count; k += 4) {
      const Register block = Pack((first + k) / 4.0).low;
      out[k] = std::bit_cast<Pack>(bits(path.low, position.low, block));
      out[k + 1] = std::bit_cast<Pack>(bits(path.high, position.high, block));
    }
    for (int k = 0; k < count; k += 4) {
      const auto low = four_normals(std::bit_cast<std::array<Words, 2>>(out[k]));
      const auto high = four_normals(std::bit_cast<std::array<Words, 2>>(out[k + 1]));
      for (int j = 0; j < 4; ++j) out[k + j] = {low[j], high[j]};
    }
  }

  /// The same numbers for one path, with the lanes along the index.
  [[gnu::noinline, gnu::flatten]] void normals(double path, double position, int count, double* out,
                                               Count first = 0) const {
    constexpr int lanes = lanes_in<Register>;
    Register block = lane_numbers() + first / 4.0;
    for (int k = 0; k < count; k += 4 * lanes, block += 1.0 * lanes) {
      const auto four = four_normals(bits(Pack(path).low, Pack(position).low, block));
      for (int j = 0; j < 4 * lanes; ++j) out[k + j] = four[j % 4][j / 4];
    }
  }

  /// Standard exponentials in single precision, independent of the normals.
  [[gnu::noinline, gnu::flatten]] Pack exponential(const Pack& path, const Pack& position) const {
    const auto word = [&](Register a, Register b) {
      return bits(a, b, Pack(exponential_block).low)[0];
    };
    const Words both = (word(path.low, position.low) >> 32U) |
                       (word(path.high, position.high) & 0xffffffff00000000U);
    const auto values = std::bit_cast<Words>(exponentials(both));
    return {upper_half(values << 32U), upper_half(values)};
  }
  double exponential(double path, double position) const {
    return exponential(Pack(path), Pack(position)).low[0];
  }

  /// Uniform on (0, 1), independent of both. They begin at the even index `first`, and need no more
  /// room than normals.
  [[gnu::noinline, gnu::flatten]] void uniforms(const Pack& path, const Pack& position, int count,
                                                Pack* out, Count first = 0) const {
    for (int k = 0; k < count; k += 2) {
      const Register block = Pack(first_uniform_block - (first + k) / 2.0).low;
      const auto low = bits(path.low, position.low, block);
      const auto high = bits(path.high, position.high, block);
      for (int j = 0; j < 2; ++j) out[k + j] = {uniform(low[j]), uniform(high[j])};
    }
  }
  [[gnu::noinline, gnu::flatten]] void uniforms(double path, double position, int count,
                                                double* out, Count first = 0) const {
    constexpr int lanes = lanes_in<Register>;
    Register block = first_uniform_block - first / 2.0 - lane_numbers();
    for (int k = 0; k < count; k += 2 * lanes, block -= 1.0 * lanes) {
      const auto words = bits(Pack(path).low, Pack(position).low, block);
      const std::array two{uniform(words[0]), uniform(words[1])};
      for (int j = 0; j < 2 * lanes; ++j) out[k + j] = two[j % 2][j / 2];
    }
  }

 private:
  using Words [[gnu::vector_size(sizeof(Register))]] = std::uint64_t;
  using SignedWords [[gnu::vector_size(sizeof(Register))]] = std::int64_t;
  using Halves [[gnu::vector_size(sizeof(Register))]] = std::int32_t;
  using Singles [[gnu::vector_size(sizeof(Register))]] = float;
  using Floats = xsimd::batch<float>;

  // Normals count their blocks upwards from 0, and uniforms downwards.
  static constexpr double exponential_block = -1;
  static constexpr double first_uniform_block = -2;

  std::array<Words, 2> bits(Register path, Register position, Register block) const {
    return threefry<Words>({Words{} + key_, std::bit_cast<Words>(path)},
                           {std::bit_cast<Words>(position), std::bit_cast<Words>(block)});
  }

  static Register lane_numbers() {
    Register numbers{};
    for (int lane = 0; lane < lanes_in<Register>; ++lane) numbers[lane] = lane;
    return numbers;
  }

  static Register uniform(Words bits) {
    return std::bit_cast<Register>((bits >> 12U) | 0x3ff0000000000000U) - (1 - 0x1p-53);
  }

  static Singles real(Halves whole) { return __builtin_convertvector(whole, Singles) + 0.5F; }

  static Singles exponentials(Words bits) {
    return -log(Floats(real(std::bit_cast<Halves>(bits) & 0x7fffffff) * 0x1p-31F));
  }

  /// Box–Muller, with two transforms in the two halves of each lane.
  static std::array<Register, 4> four_normals(const std::array<Words, 2>& bits) {
    const Singles radius = sqrt(Floats(2 * exponentials(bits[0])));
    // A quarter of the angle is small enough for Taylor's series; doubling it twice gives the rest.
    const Singles x = real(std::bit_cast<Halves>(bits[1])) * (0x1p-33F * std::numbers::pi_v<float>);
    const Singles xx = x * x;
    Singles sine =
        x + x * xx * (-1 / 6.0F + xx * (1 / 120.0F + xx * (-1 / 5040.0F + xx * (1 / 362880.0F))));
    Singles cosine =
        1 + xx * (-1 / 2.0F + xx * (1 / 24.0F + xx * (-1 / 720.0F + xx * (1 / 40320.0F))));
    for (int doubling = 0; doubling < 2; ++doubling) {
      cosine = 1 - 2 * square(std::exchange(sine, 2 * sine * cosine));
    }
    const auto first = std::bit_cast<Words>(radius * cosine);
    const auto second = std::bit_cast<Words>(radius * sine);
    return {upper_half(first << 32U), upper_half(first), upper_half(second << 32U),
            upper_half(second)};
  }

  /// The float in the upper half of each lane, as a double: moved into place, its exponent rebased.
  static Register upper_half(Words x) {
    const auto moved = std::bit_cast<Words>(std::bit_cast<SignedWords>(x) >> 3);
    return std::bit_cast<Register>((moved & 0x8fffffffe0000000U) +
                                   (std::uint64_t{1023 - 127} << 52U));
  }

  std::uint64_t key_;
};

}  // namespace sgdphase
