#include "sgdphase/models/sample_landscape.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sgdphase/numeric/lanczos.hpp"
#include "sgdphase/numeric/linear_algebra.hpp"
#include "sgdphase/problem/input_error.hpp"

// Below, c_i = ∇ℓ_i − ∇f, Σ = mean c_i c_iᵀ, H_i = Hℓ_i and H = mean H_i. A pass evaluates every
// sample once. No D × D matrix is formed.

namespace sgdphase {
namespace {

/// One sample's gradient in the scalar T, whose parts Eigen sees as the rows of a matrix:
/// the value, then the coefficients of ε₁, ε₂ and ε₁ε₂.
template <class T>
class SampleProbe {
 public:
  SampleProbe(const AnyLoss& loss, const Vector& w)
      : loss_(loss), w_(w.begin(), w.end()), gradient_(w.size()), scratch_(loss.scratch_size()) {}

  T at(Count sample) { return loss_.loss(w_, sample, gradient_, scratch_); }
  auto input(int part) { return part_of(w_, part); }
  auto gradient(int part = 0) { return part_of(gradient_, part); }

 private:
  static auto part_of(std::vector<T>& numbers, int part) {
    constexpr int bytes = sizeof(T);
    using Stride = Eigen::InnerStride<bytes / sizeof(double)>;
    return Eigen::Map<Vector, 0, Stride>(reinterpret_cast<double*>(numbers.data()) + part,
                                         std::ssize(numbers));
  }

  const AnyLoss& loss_;
  std::vector<T> w_, gradient_, scratch_;
};

struct ValueAndGradient {
  double value;
  Vector gradient;
};

/// The derivatives of f at one point.
class LocalCalculus {
 public:
  LocalCalculus(const AnyLoss& loss, std::span<const double> w)
      : loss_(loss), w_(as_vector(w)), n_(loss.samples()), f_{0, zero()} {
    SampleProbe<double> probe(loss_, w_);
    for (Count i = 0; i < n_; ++i) {
      f_.value += probe.at(i) / n_;
      f_.gradient += probe.gradient();
    }
    f_.gradient /= n_;
  }

  const ValueAndGradient& f() const { return f_; }

  Vector hessian_times(const Vector& v) const {
    SampleProbe<AnyLoss::First> probe(loss_, w_);
    probe.input(1) = v;
    Vector sum = zero();
    for (Count i = 0; i < n_; ++i) {
      probe.at(i);
      sum += probe.gradient(1);
    }
    return sum / n_;
  }

  double sharpness() const {
    const auto multiply = [&](std::span<const double> x, std::span<double> image) {
      std::ranges::copy(hessian_times(as_vector(x)), image.begin());
    };
    return largest_eigenvalue(multiply, w_.size());
  }

  /// ‖∇f‖², with gradient 2H∇f.
  ValueAndGradient squared_slope() const {
    return {f_.gradient.squaredNorm(), 2 * hessian_times(f_.gradient)};
  }

  /// Tr Σ = mean ‖c_i‖², with gradient 2 mean H_i c_i.
  ValueAndGradient noise() const {
    SampleProbe<double> plain(loss_, w_);
    SampleProbe<AnyLoss::First> probe(loss_, w_);
    ValueAndGradient sum{0, zero()};
    for (Count i = 0; i < n_; ++i) {
      plain.at(i);
      probe.input(1) = plain.gradient() - f_.gradient;
      probe.at(i);
      sum.value += probe.input(1).squaredNorm();
      sum.gradient += probe.gradient(1);
    }
    return {sum.value / n_, 2 * sum.gradient / n_};
  }

  /// Tr(HΣ), summed over an orthonormal basis that spans the range of Σ: min(n − 1, D) terms.
  ValueAndGradient curved_noise() const {
    ValueAndGradient sum{0, zero()};
    if (n_ > w_.size()) {
      for (Count k = 0; k < w_.size(); ++k) add_curved_noise(Vector::Unit(w_.size(), k), sum);
    } else {
      for (const Vector& direction : noise_directions()) add_curved_noise(direction, sum);
    }
    return sum;
  }

 private:
  Vector zero() const { return Vector::Zero(w_.size()); }

  /// Gram–Schmidt on the c_i, the last of which depends on the others.
  std::vector<Vector> noise_directions() const {
    SampleProbe<double> probe(loss_, w_);
    std::vector<Vector> basis;
    for (Count i = 0; i + 1 < n_; ++i) {
      probe.at(i);
      Vector c = probe.gradient() - f_.gradient;
      const double rounding = 1e-13 * c.norm();
      for (int twice = 0; twice < 2; ++twice) {
        for (const Vector& p : basis) c -= p.dot(c) * p;
      }
      if (c.norm() > rounding) basis.push_back(c.normalized());
    }
    return basis;
  }

  /// Adds Hp · Σp, and p's share of the gradient: mean of D³ℓ_i[p, Σp] + 2 (c_i · p) H_i Hp.
  void add_curved_noise(const Vector& p, ValueAndGradient& sum) const {
    SampleProbe<AnyLoss::First> first(loss_, w_);
    first.input(1) = p;
    Vector along(n_);  // c_i · p
    Vector Hp = zero();
    Vector Sp = zero();
    for (Count i = 0; i < n_; ++i) {
      first.at(i);
      along[i] = p.dot(first.gradient() - f_.gradient);
      Sp += along[i] / n_ * (first.gradient() - f_.gradient);
      Hp += 1.0 / n_ * first.gradient(1);
    }
    sum.value += Hp.dot(Sp);

    SampleProbe<AnyLoss::Second> second(loss_, w_);
    second.input(1) = p;
    second.input(2) = Sp;
    for (Count i = 0; i < n_; ++i) {
      second.input(3) = 2 * along[i] * Hp;
      second.at(i);
      sum.gradient += 1.0 / n_ * second.gradient(3);
    }
  }

  const AnyLoss& loss_;
  Vector w_;
  Count n_;
  ValueAndGradient f_;
};

Point checked_start(const AnyLoss& loss) {
  Point w0 = loss.start();
  if (w0.empty() || loss.samples() < 1) {
    throw InputError(
        "model.kind: the model has no weights or no samples; if it trains on a table, set "
        "data.law = file and data.file");
  }
  return w0;
}

class SampleLandscape final : public Landscape {
 public:
  explicit SampleLandscape(std::unique_ptr<const AnyLoss> loss)
      : loss_(std::move(loss)), w0_(checked_start(*loss_)) {}

  std::span<const double> start() const override { return w0_; }
  Constants proved(double r) const override { return loss_->proved(r); }
  Obstacle obstacle() const override { return loss_->obstacle(); }

  double sharpness(std::span<const double> w) const override {
    const double found = sample_sharpness(*loss_, w);
    return found - 1e-12 * std::abs(found);
  }

  /// The computed loss is that of weights which are each off by a few roundings. Near a zero of f,
  /// a move v changes √f by √(vᵀHv/2).
  double loss_rounding() const override {
    constexpr double share = 1e-14;
    const LocalCalculus at(*loss_, w0_);
    const Vector w0 = as_vector(w0_);
    double size = at.f().value;
    for (const Vector& v :
         {w0, Vector(w0.cwiseProduct(scattered_direction(w0.size(), 0).cwiseSign()))}) {
      size += std::abs(v.dot(at.hessian_times(v)));
    }
    // A loss that underflows can still have a gradient.
    constexpr double smallest = std::numeric_limits<double>::min();
    const bool underflows = at.f().value < smallest && !at.f().gradient.isZero(0);
    return share * std::sqrt(size) + (underflows ? std::sqrt(smallest) : 0);
  }

  double evaluate(Ratio ratio, std::span<const double> w,
                  std::span<double> gradient) const override {
    const LocalCalculus at(*loss_, w);
    if (!(at.f().value > 0)) return not_a_number;
    const auto over = [&](double factor, const ValueAndGradient& top) {
      const double quotient = top.value / at.f().value;
      std::ranges::copy(
          Vector((top.gradient - quotient * at.f().gradient) / (factor * at.f().value)),
          gradient.begin());
      return quotient / factor;
    };
    if (ratio == Ratio::a) return over(1, at.squared_slope());
    return ratio == Ratio::b ? over(4, at.noise()) : over(2, at.curved_noise());
  }

  /// The ends of the diameters along which single samples pull: there a sample's residual is
  /// largest, and its gradient has changed most. Then scattered points, inside the ball too, since
  /// a nonlinear loss has many local extremes.
  std::vector<Point> seeds(Ratio ratio, double r) const override {
    const Vector w0 = as_vector(w0_);
    std::vector<Point> points;
    const auto add = [&](const Vector& w) { points.emplace_back(w.begin(), w.end()); };
    const Count n = loss_->samples();
    const Count count = std::min<Count>(n, search_budget(ratio) / 16);
    SampleProbe<double> probe(*loss_, w0);
    for (Count k = 0; k < count; ++k) {
      probe.at(k * n / count);
      for (const double side : {-r, r}) add(w0 + side * probe.gradient().normalized());
    }
    for (int k = 1; k <= std::min(16, search_budget(ratio) / 50); ++k) {
      add(w0 + r * (k % 4 + 1) / 4 * scattered_direction(w0.size(), -k));
    }
    return points;
  }

  /// About a tenth of a second for each ratio. An evaluation of a or b is two or three passes.
  int search_budget(Ratio ratio) const override {
    const double n = loss_->samples();
    const double D = w0_.size();
    const double cost = n * (D + 50) * (ratio == Ratio::g ? 2 * std::min(n, D) : 1);
    if (ratio == Ratio::g && cost > 1e9) return 0;  // Even one value would take seconds.
    return std::clamp<double>(4e7 / cost, ratio == Ratio::g ? 1 : 20, 3000);
  }

 private:
  std::unique_ptr<const AnyLoss> loss_;
  Point w0_;
};

}  // namespace

Start sample_start(const AnyLoss& loss) {
  const Point w0 = checked_start(loss);
  const LocalCalculus at(loss, w0);
  return {w0, at.f().value, at.sharpness()};
}

double sample_sharpness(const AnyLoss& loss, std::span<const double> w) {
  return LocalCalculus(loss, w).sharpness();
}

std::unique_ptr<Landscape> sample_landscape(std::unique_ptr<const AnyLoss> loss) {
  return std::make_unique<SampleLandscape>(std::move(loss));
}

}  // namespace sgdphase
