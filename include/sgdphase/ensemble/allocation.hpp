#pragma once

#include <span>
#include <vector>

// Which of splitting's paths deserve copies. No choice made here can bias an estimate, but a way
// out of the ball that no ranking favours is seldom seen.

namespace sgdphase {

/// No effort goes into events that are less likely than this.
inline constexpr double least_probability = 1e-30;

/// What is known of one weighted path.
struct Particle {
  double weight = 0;
  double loss = 0;
  double distance = 0;
  std::size_t balls_left = 0;
  /// Its rarity when the paths were last ranked by where gradient flow would take them.
  double rarity_ahead = 0;
};

/// About 1/T for each particle, where T is the weight of those with at least its score, but no
/// less than `floor`. Copies in proportion to weight times rarity spread a population evenly over
/// the orders of magnitude of T. A score of 0 takes no part.
std::vector<double> rarities(std::span<const Particle> particles, std::span<const double> scores,
                             double floor);

double mean_distance(std::span<const Particle> particles);

/// Each particle's share of the next generation; they add up to at most 1. `exits` holds the
/// weight that has left each ball so far.
std::vector<double> shares_of(std::span<const Particle> particles, std::span<const double> radii,
                              std::span<const double> exits);

}  // namespace sgdphase
