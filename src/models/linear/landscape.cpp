#include "sgdphase/models/linear/landscape.hpp"

#include <algorithm>
#include <cmath>

#include "sgdphase/models/linear/bounds.hpp"
#include "sgdphase/models/linear/seeds.hpp"
#include "sgdphase/numeric/lanczos.hpp"

namespace sgdphase {
namespace {

class LinearLandscape final : public Landscape {
 public:
  LinearLandscape(const InputLaw& law, std::span<const double> beta_star, NetworkShape shape,
                  Point w0, Init init, Site site)
      : task_(law, beta_star, shape),
        w0_(std::move(w0)),
        bounds_(task_, w0_),
        site_(site),
        target_norm_(as_vector(beta_star).stableNorm()) {
    const bool paper_applies =
        (init == Init::constant || init == Init::random) && law.law() != Law::gaussian;
    for (int l = 0; paper_applies && l < shape.depth; ++l) {
      layer_norms_.push_back(spectral_norm(task_.layer(w0_, l)));
    }
  }

  std::span<const double> start() const override { return w0_; }

  double evaluate(Ratio ratio, std::span<const double> w,
                  std::span<double> gradient) const override {
    return LinearPoint(task_, w).evaluate(ratio, gradient);
  }

  std::vector<Point> seeds(Ratio ratio, double r) const override {
    return linear_seeds(task_, w0_, ratio, r);
  }

  /// Near a minimiser the ratios have narrow valleys, which small networks can afford to follow.
  int search_budget(Ratio /*ratio*/) const override {
    return std::clamp<Count>(2'000'000 / (task_.shape.size() * task_.law.rank()), 200, 3000);
  }

  Constants proved(double r) const override { return tighter(bounds_.on_ball(r), paper(r)); }

  /// The formulas are in docs/theory.md.
  Constants paper(double r) const override {
    if (layer_norms_.empty()) return {};
    // Layer by layer: Π s, and the sums of such products with one or two factors left out.
    double all = 1;
    double but_one = 0;
    double but_two = 0;
    double G = 0;
    for (const double norm : layer_norms_) {
      const double s = norm + r;
      but_two = but_two * s + but_one;
      but_one = but_one * s + all;
      G = G * square(s) + square(all);
      all *= s;
    }
    const InputLaw& law = task_.law;
    const double lambda_min =
        law.rank() < law.dim() ? 0 : law.eigenvalues().minCoeff() * (1 - law.moment_error());
    const double least_gain = std::max(site_.N - r, 0.0) *
                              std::pow(std::max(site_.gamma - r, 0.0), task_.shape.depth - 2);
    const double K2 = law.largest_square();
    const double D = task_.shape.size();
    const double F = 2 * but_two;
    using Limits = std::numeric_limits<double>;  // Overflow and underflow must not claim too much.
    return {std::min(4 * lambda_min * least_gain * least_gain, Limits::max()),
            K2 * G + Limits::min(),
            16 * (K2 * G) * (K2 * (G + D * F * (all + target_norm_))) + Limits::min()};
  }

 private:
  LinearTask task_;
  Point w0_;
  LinearBounds bounds_;
  Site site_;
  double target_norm_;
  std::vector<double> layer_norms_;  ///< Empty where the paper does not apply.
};

}  // namespace

std::unique_ptr<Landscape> linear_landscape(const InputLaw& law, std::span<const double> beta_star,
                                            NetworkShape shape, std::vector<double> w0, Init init,
                                            Site site) {
  return std::make_unique<LinearLandscape>(law, beta_star, shape, std::move(w0), init, site);
}

double linear_sharpness(const InputLaw& law, std::span<const double> beta_star, NetworkShape shape,
                        std::span<const double> w) {
  const LinearTask task(law, beta_star, shape);
  const LinearPoint point(task, w);
  return largest_eigenvalue(
      [&](auto direction, auto image) { point.multiply_hessian(direction, image); }, shape.size());
}

}  // namespace sgdphase
