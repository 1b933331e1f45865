#include "sgdphase/theory/search.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "sgdphase/numeric/linear_algebra.hpp"

namespace sgdphase {
namespace {

/// The limited-memory BFGS estimate of an inverse curvature, from the last few moves.
class InverseCurvature {
 public:
  /// The moves may take about as much memory as a few of the largest networks.
  explicit InverseCurvature(Count size) : memory_(std::clamp<Count>(20'000'000 / size, 1, 16)) {}

  bool empty() const { return pairs_.empty(); }
  void clear() { pairs_.clear(); }

  /// `fall` is how much the slope fell over the move.
  void learn(Vector move, Vector fall) {
    const double product = move.dot(fall);
    if (!(product > 1e-10 * move.norm() * fall.norm())) return;
    if (std::ssize(pairs_) == memory_) pairs_.pop_back();
    pairs_.push_front({std::move(move), std::move(fall), product});
  }

  Vector times(Vector slope) {
    for (Pair& pair : pairs_) {
      pair.share = pair.move.dot(slope) / pair.product;
      slope -= pair.share * pair.fall;
    }
    slope *= pairs_.front().product / pairs_.front().fall.squaredNorm();
    std::for_each(pairs_.rbegin(), pairs_.rend(), [&](const Pair& pair) {
      slope += (pair.share - pair.fall.dot(slope) / pair.product) * pair.move;
    });
    return slope;
  }

 private:
  struct Pair {
    Vector move;
    Vector fall;
    double product;
    double share = 0;
  };

  Count memory_;
  std::deque<Pair> pairs_;  ///< The latest first.
};

/// Maximises −a, b or g over the points w0 + r sin‖p‖ · p/‖p‖, which cover the ball and leave p
/// unconstrained.
class BallSearch {
 public:
  BallSearch(const Landscape& landscape, Ratio ratio, double r, double proved)
      : landscape_(landscape),
        ratio_(ratio),
        sign_(ratio == Ratio::a ? -1 : 1),
        r_(r),
        ceiling_(sign_ * proved),
        w0_(as_vector(landscape.start())),
        budget_(landscape.search_budget(ratio)) {}

  Attained run() {
    if (budget_ == 0) return {sign_ * best_, {}};
    std::vector<Probe> starts{probe(Vector::Zero(w0_.size()))};
    // An a this far below that at w0 is as good as 0, and its value is mostly rounding.
    if (ratio_ == Ratio::a && std::isfinite(best_)) enough_ = 1e-14 * best_;
    for (const Point& seed : landscape_.seeds(ratio_, r_)) {
      const Vector x = (as_vector(seed) - w0_) / r_;
      starts.push_back(probe(std::asin(std::min(x.norm(), 1.0)) * x.normalized()));
    }
    std::ranges::stable_sort(starts, std::greater{}, &Probe::height);
    for (Probe& start : starts) climb(std::move(start));

    // Blind starts are slow to converge, and pay only where structure has left much unexplained.
    constexpr int blind_starts = 3;
    constexpr double wide_gap = 0.1;
    for (int k = 0; k < blind_starts && budget_ > 0 && !within(wide_gap); ++k) {
      climb(probe(scattered_direction(w0_.size(), k)));
    }
    return {sign_ * best_, {best_point_.begin(), best_point_.end()}};
  }

 private:
  /// The height is asinh(value/scale) or −log a, so that its differences are relative ones.
  struct Probe {
    Vector p;
    double height;
    Vector slope;
  };

  bool within(double gap) const {
    return std::isfinite(best_) && (ceiling_ - best_ <= gap * std::abs(best_) || best_ >= enough_);
  }

  /// w0 + r x, drawn in as far as it takes for the rounded point to lie in the ball.
  Vector point_at(const Vector& x) const {
    Vector w = w0_ + r_ * x;
    for (double pull = 1e-15; ((w - w0_) / r_).norm() > 1; pull *= 4) {
      w = w0_ + std::max(0.0, 1 - pull) * r_ * x;
    }
    return w;
  }

  Probe probe(Vector p) {
    --budget_;
    const double angle = p.norm();
    const double sinc = angle > 0 ? std::sin(angle) / angle : 1;
    Vector w = point_at(sinc * p);
    Vector slope = Vector::Zero(p.size());
    // No step follows the budget's last value.
    const double value =
        sign_ * (budget_ > 0 ? landscape_.evaluate(ratio_, as_span(w), as_span(slope))
                             : landscape_.value(ratio_, as_span(w)));
    if (!std::isfinite(value)) return {std::move(p), -infinity, std::move(slope)};
    if (value > best_) {
      best_ = value;
      best_point_ = std::move(w);
    }
    if (scale_ == 0) scale_ = std::abs(value);
    const double scale = std::max(scale_, std::numeric_limits<double>::min());
    slope /= ratio_ == Ratio::a ? std::abs(value) : std::hypot(value, scale);
    slope *= sign_ * r_;
    const double outwards = angle > 0 ? slope.dot(p) / square(angle) : 0;
    slope = sinc * slope + (std::cos(angle) - sinc) * outwards * p;
    return {std::move(p), ratio_ == Ratio::a ? -std::log(-value) : std::asinh(value / scale),
            std::move(slope)};
  }

  /// Limited-memory BFGS with backtracking.
  void climb(Probe at) {
    const int reserve = budget_ / 2;  // For the starts that follow.
    if (within(target_gap) || !std::isfinite(at.height) || budget_ <= reserve) return;
    // On the sphere itself the height is level along the radius, whichever way it would rise.
    constexpr double nearly_sphere = 1.53;
    if (at.p.norm() > nearly_sphere) at = probe(nearly_sphere * at.p.normalized());
    constexpr double negligible = 1e-2 * target_gap;
    constexpr double longest = 0.5;
    InverseCurvature inverse(at.p.size());
    for (int idle = 0; idle < 4 && budget_ > reserve && !within(target_gap);) {
      Vector move = inverse.empty() ? Vector(at.slope.stableNormalized()) : inverse.times(at.slope);
      move *= std::min(1.0, longest / move.norm());
      if (!(at.slope.dot(move) > 1e-3 * negligible)) return;
      Probe next = probe(at.p + move);
      while (!(next.height > at.height + 1e-4 * at.slope.dot(move))) {
        move /= 4;
        if (budget_ <= reserve || at.slope.dot(move) <= 1e-3 * negligible) return;
        next = probe(at.p + move);
      }
      idle = next.height > at.height + negligible ? 0 : idle + 1;
      if (move.dot(at.slope - next.slope) <= 0) inverse.clear();
      inverse.learn(std::move(move), at.slope - next.slope);
      at = std::move(next);
    }
  }

  const Landscape& landscape_;
  Ratio ratio_;
  double sign_;
  double r_;
  double ceiling_;
  Eigen::Map<const Vector> w0_;
  int budget_;
  double scale_ = 0;  ///< The size of the first value that was not 0.
  double enough_ = infinity;
  double best_ = -infinity;
  Vector best_point_;
};

}  // namespace

Attained search_ball(const Landscape& landscape, Ratio ratio, double r, double proved) {
  return BallSearch(landscape, ratio, r, proved).run();
}

}  // namespace sgdphase
