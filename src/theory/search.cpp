#include "sgdphase/theory/search.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "sgdphase/numeric/linear_algebra.hpp"

namespace sgdphase {
namespace {

/// Maximises the height, which is −a, b or g, over the points w0 + r x with ‖x‖ ≤ 1.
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
    std::vector<Probe> starts{probe(Vector::Zero(w0_.size()))};
    for (const Point& seed : landscape_.seeds(ratio_, r_)) {
      starts.push_back(probe((as_vector(seed) - w0_) / r_));
    }
    std::ranges::stable_sort(starts, std::greater{}, &Probe::height);
    for (Probe& start : starts) climb(std::move(start));

    // Blind starts are slow to converge, and pay only where structure has left much unexplained.
    constexpr int blind_starts = 3;
    constexpr double wide_gap = 0.1;
    for (int k = 0; k < blind_starts && budget_ > 0 && !within(wide_gap); ++k) {
      climb(probe(scattered_direction(w0_.size(), k)));
    }
    // Where a bound is exact, the rounding of a point's value must not turn the interval over.
    if (best_ > ceiling_ && best_ - ceiling_ <= 1e-14 * std::abs(best_)) best_ = ceiling_;
    return {sign_ * best_, {best_point_.begin(), best_point_.end()}};
  }

 private:
  struct Probe {
    Vector x;
    double height;
    Vector slope;
  };

  static Vector into_unit_ball(const Vector& x) { return x / std::max(1.0, x.norm()); }

  bool within(double gap) const {
    return std::isfinite(best_) && ceiling_ - best_ <= gap * std::abs(best_);
  }

  /// w0 + r x, drawn in as far as it takes for the rounded point to lie in the ball.
  Vector point_at(const Vector& x) const {
    Vector w = w0_ + r_ * x;
    for (double pull = 1e-15; ((w - w0_) / r_).norm() > 1; pull *= 4) {
      w = w0_ + std::max(0.0, 1 - pull) * r_ * x;
    }
    return w;
  }

  Probe probe(const Vector& x) {
    --budget_;
    Probe at{into_unit_ball(x), 0, Vector(x.size())};
    Vector w = point_at(at.x);
    at.height = sign_ * landscape_.evaluate(ratio_, as_span(w), as_span(at.slope));
    at.slope *= sign_ * r_;
    if (!std::isfinite(at.height)) at.height = -infinity;
    if (at.height > best_) {
      best_ = at.height;
      best_point_ = std::move(w);
    }
    return at;
  }

  /// Spectral projected gradient ascent (Birgin, Martínez and Raydan, 2000): Barzilai–Borwein steps
  /// that need only beat the lowest of the last few heights.
  void climb(Probe at) {
    if (!std::isfinite(at.height)) return;
    std::array<double, 10> recent{};
    recent.fill(at.height);
    const int reserve = budget_ / 2;  // For the starts that follow.
    double step = 1 / at.slope.stableNorm();
    double record = at.height;
    for (int k = 0, idle = 0; idle < recent.size() && budget_ > reserve; ++k, ++idle) {
      Vector move = into_unit_ball(at.x + step * at.slope) - at.x;
      const double negligible = 1e-3 * target_gap * std::abs(at.height);
      if (within(target_gap) || !(at.slope.dot(move) > 1e-3 * negligible)) return;
      Probe next = probe(at.x + move);
      while (next.height <= std::ranges::min(recent)) {
        move /= 4;
        if (budget_ <= reserve || at.slope.dot(move) <= 1e-3 * negligible) return;
        next = probe(at.x + move);
      }
      const double curvature = move.dot(at.slope - next.slope);
      step = curvature > 0 ? move.squaredNorm() / curvature : 4 / next.slope.stableNorm();
      at = std::move(next);
      recent[k % recent.size()] = at.height;
      if (at.height > record + 10 * negligible) {
        record = at.height;
        idle = 0;
      }
    }
  }

  const Landscape& landscape_;
  Ratio ratio_;
  double sign_;
  double r_;
  double ceiling_;
  Eigen::Map<const Vector> w0_;
  int budget_;
  double best_ = -infinity;
  Vector best_point_;
};

}  // namespace

Attained search_ball(const Landscape& landscape, Ratio ratio, double r, double proved) {
  return BallSearch(landscape, ratio, r, proved).run();
}

}  // namespace sgdphase
