#include "sgdphase/ensemble/splitting.hpp"

#include <algorithm>
#include <cmath>

#include "sgdphase/numeric/hash.hpp"

// A weighted ensemble (Huber and Kim, 1996). After each generation a path of weight w leaves a
// random number of copies, m on average, each of weight w/m. That is unbiased for any rule for m.

namespace sgdphase {
namespace {

constexpr double full_population = 1000;
/// No effort goes into events that are less likely than this.
constexpr double least_probability = 1e-30;

struct Particle {
  Path path;
  double weight = 0;
};

/// For each particle, the weight of those with at least its loss, and of those among them with at
/// least its distance too.
struct Tails {
  std::vector<double> loss;
  std::vector<double> joint;
};

Tails tails_of(std::span<const Particle> particles) {
  const int size = particles.size();
  const auto descending = [&](double PathState<double>::*value) {
    std::vector<std::pair<double, int>> order(size);
    for (int i = 0; i < size; ++i) order[i] = {particles[i].path.state.*value, i};
    std::ranges::sort(order, std::greater(), &std::pair<double, int>::first);
    return order;
  };
  std::vector<int> rank(size);
  for (int k = 0; const auto& [distance, i] : descending(&PathState<double>::distance))
    rank[i] = ++k;
  Tails tails{std::vector<double>(size), std::vector<double>(size)};
  std::vector<double> fenwick(size + 1);
  for (double above = 0; const auto& [loss, i] : descending(&PathState<double>::loss)) {
    tails.loss[i] = above += particles[i].weight;
    for (int k = rank[i]; k <= size; k += k & -k) fenwick[k] += particles[i].weight;
    for (int k = rank[i]; k > 0; k -= k & -k) tails.joint[i] += fenwick[k];
  }
  return tails;
}

/// Each particle's share of the next generation; they add up to at most 1.
///
/// An exit comes nearer as the loss or the distance grows, and no one mixture of the two ranks all
/// routes: in one dimension the loss must grow, while in more the error may turn instead. Shares in
/// proportion to weight over tail spread the population evenly over the orders of magnitude of a
/// tail, down to `floor`. Half of it goes by each of the two tails.
std::vector<double> shares_of(std::span<const Particle> particles, double floor) {
  std::vector<double> shares(particles.size());
  auto [by_loss, by_both] = tails_of(particles);
  for (std::vector<double>* part : {&by_loss, &by_both}) {
    double sum = 0;
    for (std::size_t i = 0; i < shares.size(); ++i) {
      sum += (*part)[i] = particles[i].weight / std::max((*part)[i], floor);
    }
    for (std::size_t i = 0; i < shares.size(); ++i)
      shares[i] += (*part)[i] / (2 * std::max(sum, 1.0));
  }
  return shares;
}

class Population {
 public:
  Population(PathDriver& driver, Count replica)
      : driver_(driver),
        radii_(driver.ensemble().radii),
        key_(hash_with(driver.key(), replica)),
        parents_{{driver.start(), 1}},
        result_{std::vector<double>(radii_.size()), 0} {
    add_copies(0, full_population, 1 / full_population);
  }

  bool extinct() const { return children_.empty(); }
  const Replica& result() const { return result_; }

  /// Runs every child for a generation, counts its exits, and makes the survivors the parents.
  bool advance(const KeepGoing& keep_going) {
    grown_.resize(std::max(grown_.size(), children_.size()));
    const auto source = [&](Count k) -> const Path& {
      Path& path = parents_[children_[k].parent].path;
      path.state.id = children_[k].id;
      path.state.stop.most_clock = path.state.clock + 0.95 * generation_length;
      return path;
    };
    const auto sink = [&](Count k, const Lanes& lanes, int lane) {
      lanes.get(lane, grown_[k].path);
    };
    if (!driver_.walk(std::ssize(children_), source, sink, keep_going)) return false;

    survivors_ = 0;
    ++generation_;
    for (std::size_t k = 0; k < children_.size(); ++k) {
      const PathState<double>& before = parents_[children_[k].parent].path.state;
      const PathState<double>& after = grown_[k].path.state;
      const std::size_t left = balls_left(after, radii_);
      grown_[k].weight = children_[k].weight;
      result_.steps += static_cast<Count>(after.steps - before.steps);
      for (std::size_t ball = balls_left(before, radii_); ball < left; ++ball) {
        count_exit(ball, children_[k].weight);
      }
      if (left < radii_.size() && !driver_.outcome(after))
        std::swap(grown_[survivors_++], grown_[k]);
    }
    std::swap(parents_, grown_);
    return true;
  }

  /// Systematic resampling of the parents.
  void resample() {
    const std::span<const Particle> parents(parents_.data(), survivors_);
    const auto shares =
        shares_of(parents, std::max(result_.probabilities.back(), least_probability));
    watch_frontier(parents);
    const double scale = wanted_size();
    children_.clear();
    double remainder = (hash_with(~key_, generation_) >> 11U) * 0x1p-53;
    for (std::size_t i = 0; i < parents.size(); ++i) {
      remainder += scale * shares[i];
      const double copies = std::floor(remainder);
      remainder -= copies;
      add_copies(i, copies, parents[i].weight / (scale * shares[i]));
    }
  }

 private:
  struct Child {
    std::size_t parent;
    double id;
    double weight;
  };

  void add_copies(std::size_t parent, double copies, double weight) {
    for (int k = 0; k < copies; ++k) {
      children_.push_back({parent, static_cast<double>(hash_with(key_, ++born_) >> 11U), weight});
    }
  }

  void count_exit(std::size_t ball, double weight) {
    double& probability = result_.probabilities[ball];
    probability += weight;
    if (weight > 1e-4 * probability) last_news_ = generation_;
  }

  /// While some radius has no exit yet, it is news too that a particle has the loss to reach it, or
  /// that the greatest distance grows fast enough to reach it in some tens of relaxation times.
  void watch_frontier(std::span<const Particle> particles) {
    const auto next = std::ranges::find(result_.probabilities, 0.0);
    if (next == result_.probabilities.end()) return;
    const double radius = radii_[next - result_.probabilities.begin()];
    const double worthwhile = most_distance_ + (radius - most_distance_) * generation_length / 30;
    for (const Particle& particle : particles) {
      const PathState<double>& state = particle.path.state;
      if (generation_ == 1) first_loss_ = state.loss;
      most_distance_ = std::max(most_distance_, state.distance);
      const bool in_reach =
          square(radius - state.distance) < 4 * square(most_distance_) * state.loss / first_loss_;
      if (in_reach || state.distance > worthwhile) last_news_ = generation_;
    }
  }

  /// The population dwindles once it has brought no news for a while.
  double wanted_size() const {
    const double quiet = static_cast<double>(generation_ - last_news_) / (20 + last_news_);
    return std::max(8.0, full_population * std::min(1.0, std::exp(1 - 4 * quiet)));
  }

  PathDriver& driver_;
  std::span<const double> radii_;
  std::uint64_t key_;
  std::vector<Particle> parents_;
  std::vector<Particle> grown_;
  std::vector<Child> children_;
  std::size_t survivors_ = 0;
  Count born_ = 0;
  Count generation_ = 0;
  Count last_news_ = 0;
  double first_loss_ = 0;
  double most_distance_ = 0;
  Replica result_;
};

}  // namespace

std::optional<Replica> split(PathDriver& driver, Count replica, const KeepGoing& keep_going) {
  Population population(driver, replica);
  while (!population.extinct()) {
    if (!population.advance(keep_going)) return std::nullopt;
    population.resample();
  }
  return population.result();
}

}  // namespace sgdphase
