#pragma once

#include "sgdphase/problem/sample_loss.hpp"
#include "sgdphase/simd/lanewise.hpp"

namespace sgdphase {

/// Sums over the samples.
template <class T>
struct SampleTotals {
  T losses = 0.0;
  T squares = 0.0;
  T radials = 0.0;
  T radial_squares = 0.0;
  T curvatures = 0.0;

  /// Adds a sample with ℓ_i, ‖∇ℓ_i‖² and ∇ℓ_i · (w − w0).
  void add(const T& loss, const T& squared_gradient, const T& radial) {
    losses += loss;
    squares += squared_gradient;
    radials += radial;
    radial_squares += square(radial);
    curvatures += squared_gradient / (2.0 * loss + tiny);
  }
};

/// One pass over the samples, which is nearly all of a step's cost. A model may specialise it.
template <SampleLoss Loss, class T>
class SamplePass {
 public:
  explicit SamplePass(const Loss& model)
      : model_(model),
        start_(model.start()),
        sample_gradient_(start_.size()),
        moved_(start_.size()),
        scratch_(model.scratch_size()) {}

  /// Also overwrites `gradient` with Σ ∇ℓ_i, and noise[s] with Σ z[s][i] ∇ℓ_i.
  template <std::size_t Sets>
  SampleTotals<T> operator()(const Buffer<T>& w, const std::array<const T*, Sets>& z,
                             Buffer<T>& gradient, std::array<Buffer<T>, 2>& noise) {
    const int size = start_.size();
    for (int k = 0; k < size; ++k) {
      moved_[k] = w[k] - start_[k];
      gradient[k] = noise[0][k] = noise[1][k] = T(0.0);
    }
    SampleTotals<T> totals;
    for (Count i = 0; i < model_.samples(); ++i) {
      const T term = model_.loss(std::span<const T>(w), i, std::span<T>(sample_gradient_),
                                 std::span<T>(scratch_));
      std::array<T, Sets> weights;
      for (std::size_t s = 0; s != Sets; ++s) weights[s] = z[s][i];
      std::array<T, 2> norm{}, radial{};
      in_blocks<2>(size, 1, [&](int first, auto count) {
        for (int b = 0, k = first; b < count(); ++b, ++k) {
          const T g = sample_gradient_[k];
          gradient[k] += g;
          for (std::size_t s = 0; s != Sets; ++s) noise[s][k] += weights[s] * g;
          norm[b] += g * g;
          radial[b] += g * moved_[k];
        }
      });
      totals.add(term, norm[0] + norm[1], radial[0] + radial[1]);
    }
    return totals;
  }

 private:
  const Loss& model_;
  std::vector<double> start_;
  Buffer<T> sample_gradient_;
  Buffer<T> moved_;
  Buffer<T> scratch_;
};

}  // namespace sgdphase
