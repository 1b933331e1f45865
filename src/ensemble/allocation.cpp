#include "sgdphase/ensemble/allocation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sgdphase {
namespace {

/// This share of a population goes by weight alone, so that an exit from among the ordinary paths
/// is found at least as well as by counting.
constexpr double plain_share = 0.15;
/// The most e-foldings of T that one particle is credited with. It sets how fast the foremost
/// particles can advance.
constexpr double largest_lead = 3;
/// Exits that are more likely than this need no help.
constexpr double common_probability = 0.1;
/// Each ranking costs a sort, and neighbouring radii rank alike.
constexpr double max_targets = 6;

double total_weight(std::span<const Particle> particles) {
  double total = 0;
  for (const Particle& particle : particles) total += particle.weight;
  return total;
}

/// The balls to rank for, spread evenly in the logarithm of their gap from the ordinary paths.
std::vector<std::size_t> target_balls(std::span<const double> radii, std::span<const double> exits,
                                      double distance) {
  const std::size_t last = radii.size() - 1;
  std::size_t ball = 0;
  while (ball < last && (exits[ball] > common_probability || radii[ball] <= distance)) ++ball;
  const auto gap = [&](std::size_t k) { return radii[k] - distance; };
  const double ratio =
      last - ball < max_targets ? 1 : std::pow(gap(last) / gap(ball), 1 / (max_targets - 1));
  std::vector<std::size_t> targets{ball};
  while (++ball <= last) {
    if (ball == last || gap(ball) >= ratio * gap(targets.back())) targets.push_back(ball);
  }
  return targets;
}

}  // namespace

std::vector<double> rarities(std::span<const Particle> particles, std::span<const double> scores,
                             double floor) {
  std::vector<std::pair<double, std::size_t>> order;
  order.reserve(scores.size());
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (scores[i] > 0) order.emplace_back(scores[i], i);
  }
  std::ranges::sort(order, std::greater(), &std::pair<double, std::size_t>::first);
  std::vector<double> rarity(particles.size());
  double above = std::max(floor, least_probability);
  for (auto first = order.begin(), last = first; first != order.end(); first = last) {
    double tied = 0;
    for (; last != order.end() && last->first == first->first; ++last) {
      tied += particles[last->second].weight;
    }
    const double lead = std::min(std::log1p(tied / above), largest_lead);  // ∫ dT/T
    for (auto each = first; each != last; ++each) rarity[each->second] = lead / tied;
    above += tied;
  }
  return rarity;
}

double mean_distance(std::span<const Particle> particles) {
  double sum = 0;
  for (const Particle& particle : particles) sum += particle.weight * particle.distance;
  return sum / total_weight(particles);
}

std::vector<double> shares_of(std::span<const Particle> particles, std::span<const double> radii,
                              std::span<const double> exits) {
  // A particle counts as being as rare as the ranking that makes most of it, so rankings that
  // agree cost nothing.
  std::vector<double> shares(particles.size());
  std::ranges::transform(particles, shares.begin(), &Particle::rarity_ahead);
  std::vector<double> scores(particles.size());
  for (const std::size_t ball : target_balls(radii, exits, mean_distance(particles))) {
    // Drift and noise both move a path in proportion to √f, so this is its reach over its gap.
    std::ranges::transform(particles, scores.begin(), [&](const Particle& particle) {
      return particle.balls_left > ball
                 ? 0
                 : std::sqrt(particle.loss) / (radii[ball] - particle.distance);
    });
    std::ranges::transform(shares, rarities(particles, scores, exits[ball]), shares.begin(),
                           std::ranges::max);
  }
  for (std::size_t i = 0; i < shares.size(); ++i) shares[i] *= particles[i].weight;
  const double ranked = std::max(std::reduce(shares.begin(), shares.end()), 1.0);
  const double weight = std::max({total_weight(particles), exits.back(), least_probability});
  for (std::size_t i = 0; i < shares.size(); ++i) {
    shares[i] = std::lerp(shares[i] / ranked, particles[i].weight / weight, plain_share);
  }
  return shares;
}

}  // namespace sgdphase
