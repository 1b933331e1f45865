#pragma once

#include <numbers>
#include <utility>

#include "sgdphase/simd/singles.hpp"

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
/// do not depend on the lane or on the other lanes. With T = double the lanes run along the index.
template <class T>
class CounterRng {
  static constexpr bool one_path = std::is_same_v<T, double>;
  static constexpr int lanes = lanes_in<Register>;

 public:
  CounterRng(const T& key, const T& path) : key_(key), path_(path) {}

  /// The room that is needed to write `count` numbers.
  static constexpr int room_for(int count) {
    constexpr int at_once = one_path ? 4 * lanes : 4;
    return (count + at_once - 1) / at_once * at_once;
  }

  /// Standard normals, which reach 6.6 standard deviations, for `Stages` positions in a row. Each
  /// position's take room_for(count), and begin at the index `first`, a multiple of 4.
  template <int Stages = 1>
  [[gnu::noinline, gnu::flatten]] void normals(const T& position, int count, SingleOf<T>* out,
                                               Count first = 0) const {
    const int room = room_for(count);
    if constexpr (one_path) {
      for (int stage = 0; stage < Stages; ++stage, out += room) {
        for (int k = 0; k < count; k += 4 * lanes) {
          const auto words = bits(position + stage, lane_numbers().low + (first + k) / 4.0);
          const auto two = box_muller(as_halves(words[0]), as_halves(words[1]));
          for (int j = 0; j < 4 * lanes; ++j) out[k + j] = two[j / 2 % 2][j / 4 * 2 + j % 2];
        }
      }
    } else {
      // The bits wait in `out` for a second loop, because two short loops overlap better than one.
      for (int k = 0; k < count; k += 4) {
#pragma GCC unroll 2
        for (int stage = 0; stage < Stages; ++stage) {
          const auto four = halves_by_lane(position + stage, (first + k) / 4.0);
          for (int j = 0; j < 4; ++j) out[stage * room + k + j] = std::bit_cast<Singles>(four[j]);
        }
      }
      for (int k = 0; k < Stages * room; k += 4) {
        const auto lower = box_muller(as_halves(out[k]), as_halves(out[k + 2]));
        const auto upper = box_muller(as_halves(out[k + 1]), as_halves(out[k + 3]));
        out[k] = lower[0], out[k + 1] = upper[0], out[k + 2] = lower[1], out[k + 3] = upper[1];
      }
    }
  }

  /// Two standard exponentials, independent of the normals.
  [[gnu::noinline, gnu::flatten]] std::array<SingleOf<T>, 2> exponentials(const T& position) const {
    if constexpr (one_path) {
      const Singles both = exponential(as_halves(bits(position, Pack(exponential_block).low)[0]));
      return {both[0], both[1]};
    } else {
      const auto four = halves_by_lane(position, exponential_block);
      return {exponential(four[0]), exponential(four[1])};
    }
  }

  /// Uniform on (0, 1), independent of both. They begin at the even index `first`.
  [[gnu::noinline, gnu::flatten]] void uniforms(const T& position, int count, T* out,
                                                Count first = 0) const {
    for (int k = 0; k < count; k += one_path ? 2 * lanes : 2) {
      const double block = first_uniform_block - (first + k) / 2.0;
      if constexpr (one_path) {
        const auto words = bits(position, block - lane_numbers().low);
        const std::array two{uniform(words[0]), uniform(words[1])};
        for (int j = 0; j < 2 * lanes; ++j) out[k + j] = two[j % 2][j / 2];
      } else {
        const auto low = bits(position, Pack(block).low);
        const auto high = bits(position, Pack(block).low, &Pack::high);
        for (int j = 0; j < 2; ++j) out[k + j] = {uniform(low[j]), uniform(high[j])};
      }
    }
  }

 private:
  using Words [[gnu::vector_size(sizeof(Register))]] = std::uint64_t;
  using Halves [[gnu::vector_size(sizeof(Register))]] = std::int32_t;

  // Normals count their blocks upwards from 0, and uniforms downwards.
  static constexpr double exponential_block = -1;
  static constexpr double first_uniform_block = -2;

  std::array<Words, 2> bits(const Pack& position, Register block,
                            Register Pack::*half = &Pack::low) const {
    const auto word = [half](const Pack& x) { return std::bit_cast<Words>(x.*half); };
    return threefry<Words>({word(key_), word(path_)},
                           {word(position), std::bit_cast<Words>(block)});
  }

  static Halves as_halves(auto bits) { return std::bit_cast<Halves>(bits); }

  /// The four 32-bit halves of a block's two words, each for all the lanes of a Pack.
  std::array<Halves, 4> halves_by_lane(const Pack& position, double block) const {
    const auto low = bits(position, Pack(block).low);
    const auto high = bits(position, Pack(block).low, &Pack::high);
    return [&]<int... k>(std::integer_sequence<int, k...>) {
      const Halves a = as_halves(low[0]), b = as_halves(high[0]);
      const Halves c = as_halves(low[1]), d = as_halves(high[1]);
      return std::array<Halves, 4>{
          __builtin_shufflevector(a, b, (2 * k)...), __builtin_shufflevector(a, b, (2 * k + 1)...),
          __builtin_shufflevector(c, d, (2 * k)...), __builtin_shufflevector(c, d, (2 * k + 1)...)};
    }
    (std::make_integer_sequence<int, 2 * lanes>());
  }

  static Register uniform(Words bits) {
    return std::bit_cast<Register>((bits >> 12U) | 0x3ff0000000000000U) - (1 - 0x1p-53);
  }

  static Singles real(Halves whole) { return __builtin_convertvector(whole, Singles); }

  /// −log u for u = 2^k m with √½ ≤ m < √2, by log m = 2 artanh((m − 1)/(m + 1)). The library's
  /// logarithm spends most of its time on arguments that cannot occur here.
  static Singles exponential(Halves bits) {
    constexpr auto root_half = std::bit_cast<std::int32_t>(1 / std::numbers::sqrt2_v<float>);
    const auto u = std::bit_cast<Halves>((real(bits & 0x7fffffff) + 0.5F) * 0x1p-31F);
    const Halves k = (u - root_half) >> 23;
    const auto m = std::bit_cast<Singles>(u - k * (1 << 23));
    const Singles s = (1 - m) / (1 + m), ss = s * s;
    return s * (2 + ss * (2 / 3.0F + ss * (2 / 5.0F + ss * (2 / 7.0F)))) -
           real(k) * std::numbers::ln2_v<float>;
  }

  static std::array<Singles, 2> box_muller(Halves radius_bits, Halves angle_bits) {
    const Singles radius = sqrt(2 * exponential(radius_bits));
    // A quarter of the angle is small enough for Taylor's series; doubling it twice gives the rest.
    const Singles x = (real(angle_bits) + 0.5F) * (0x1p-33F * std::numbers::pi_v<float>);
    const Singles xx = x * x;
    Singles sine =
        x + x * xx * (-1 / 6.0F + xx * (1 / 120.0F + xx * (-1 / 5040.0F + xx * (1 / 362880.0F))));
    Singles cosine =
        1 + xx * (-1 / 2.0F + xx * (1 / 24.0F + xx * (-1 / 720.0F + xx * (1 / 40320.0F))));
    for (int doubling = 0; doubling < 2; ++doubling) {
      const Singles twice = 2 * sine;
      cosine = 1 - twice * std::exchange(sine, twice * cosine);
    }
    return {radius * cosine, radius * sine};
  }

  const T& key_;
  const T& path_;
};

}  // namespace sgdphase
