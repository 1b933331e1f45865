#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

namespace sgdphase {

template <std::size_t n>
struct SimplexVertex {
  std::array<double, n> x;
  double value;
};

/// The lowest point of `function` that Nelder and Mead's simplex finds from `start`, whose first
/// edges are `steps`. It ends when the vertices agree to a relative `tolerance`, or one is below
/// `enough`. The function must not return NaN.
template <std::size_t n, class Function>
SimplexVertex<n> nelder_mead(const Function& function, const std::array<double, n>& start,
                             const std::array<double, n>& steps, double tolerance, double enough) {
  using Position = std::array<double, n>;
  using Vertex = SimplexVertex<n>;
  const auto along = [&](Position from, const Position& to, double share) {
    for (std::size_t i = 0; i < n; ++i) from[i] += share * (to[i] - from[i]);
    return Vertex{from, function(from)};
  };
  std::array<Vertex, n + 1> simplex{};
  for (std::size_t k = 0; k <= n; ++k) {
    simplex[k].x = start;
    if (k < n) simplex[k].x[k] += steps[k];
    simplex[k].value = function(simplex[k].x);
  }

  constexpr int max_moves = 80 * n;
  for (int move = 0;; ++move) {
    std::ranges::sort(simplex, {}, &Vertex::value);
    const Vertex best = simplex.front();
    Vertex& worst = simplex.back();
    if (move == max_moves || best.value < enough ||
        worst.value - best.value <= tolerance * std::abs(best.value)) {
      return best;
    }
    Position centre{};
    for (std::size_t k = 0; k < n; ++k) {
      for (std::size_t i = 0; i < n; ++i) centre[i] += simplex[k].x[i] / n;
    }
    const Vertex reflected = along(centre, worst.x, -1);
    if (reflected.value < best.value) {
      worst = std::ranges::min(reflected, along(centre, worst.x, -2), {}, &Vertex::value);
    } else if (reflected.value < simplex[n - 1].value) {
      worst = reflected;
    } else if (const Vertex inner = along(centre, worst.x, 0.5); inner.value < worst.value) {
      worst = inner;
    } else {
      for (Vertex& vertex : simplex) vertex = along(best.x, vertex.x, 0.5);
    }
  }
}

}  // namespace sgdphase
