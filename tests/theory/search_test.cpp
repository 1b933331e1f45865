#include "sgdphase/theory/search.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "sgdphase/theory/advice.hpp"

namespace sgdphase {
namespace {

/// Every ratio is Σ (i + 1)(w_i − centre)², which is flat at w0, where f is said to vanish.
class EllipticLandscape final : public Landscape {
 public:
  explicit EllipticLandscape(double centre) : w0_(6, centre) {}

  std::span<const double> start() const override { return w0_; }
  double evaluate(Ratio /*ratio*/, std::span<const double> w,
                  std::span<double> gradient) const override {
    ++evaluations;
    double value = 0;
    for (int i = 0; i < 6; ++i) {
      gradient[i] = 2 * (i + 1) * (w[i] - w0_[i]);
      value += (i + 1) * square(w[i] - w0_[i]);
    }
    return value > 0 ? value : not_a_number;
  }
  /// Only for best_radius(): p = 2/(r(1 − r)) at f0 = 1 and η = 0.
  Constants proved(double r) const override {
    return {square(std::max(1 - r, 0.0)), infinity, infinity};
  }

  mutable int evaluations = 0;

 private:
  Point w0_;
};

TEST_CASE("the search finds a maximum on the sphere with no seed, within its budget") {
  const EllipticLandscape landscape(3);
  const Attained found = search_ball(landscape, Ratio::g, 0.5, infinity);
  CHECK(found.value == doctest::Approx(6 * 0.25).epsilon(target_gap));
  CHECK(std::abs(found.point[5] - 3) == doctest::Approx(0.5).epsilon(0.01));
  CHECK(landscape.evaluations <= landscape.search_budget(Ratio::g));
  CHECK(search_ball(landscape, Ratio::g, 0.5, infinity).point == found.point);
  CHECK(search_ball(landscape, Ratio::a, 0.5, 0).value < 1e-6);
}

TEST_CASE("an attained point is inside the ball even where rounding is as large as the radius") {
  for (const double r : {1e-17, 3e-16, 1e-15, 1e-9}) {
    const Attained found = search_ball(EllipticLandscape(1), Ratio::b, r, infinity);
    double distance2 = 0;
    for (const double entry : found.point) distance2 += square(entry - 1);
    CHECK(std::sqrt(distance2) <= r);
    CHECK(found.point.empty() == (found.value == -infinity));
  }
}

TEST_CASE("the best radius is found from either side") {
  for (const double from : {1e-6, 0.3, 1e4}) {
    const BestRadius best = best_radius(EllipticLandscape(0), 1, from, 0).value();
    CHECK(best.r == doctest::Approx(0.5).epsilon(0.01));
    CHECK(best.p == doctest::Approx(8).epsilon(1e-4));
  }
  CHECK_FALSE(best_radius(EllipticLandscape(0), 1, 0.3, 0.1));
}

}  // namespace
}  // namespace sgdphase
