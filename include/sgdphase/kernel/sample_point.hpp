#pragma once

#include <numeric>

#include "sgdphase/kernel/lane_state.hpp"
#include "sgdphase/kernel/sample_pass.hpp"
#include "sgdphase/kernel/step_control.hpp"

// For any mean of n losses the noise Σ_i (∇ℓ_i − ∇f) dB_i / √n has covariance Σ(w), so
// one pass over the samples gives both drift and noise, with no matrix root.

namespace sgdphase {

/// The gradient, noises and local rates at one point, from one pass over the samples.
template <SampleLoss Loss, class T>
class SamplePoint {
 public:
  explicit SamplePoint(const Loss& model)
      : start(model.start()),
        gradient(start.size()),
        noise{gradient, gradient},
        samples_(model.samples()),
        pass_(model) {}

  std::vector<double> start;
  Buffer<T> gradient;
  std::array<Buffer<T>, 2> noise;  ///< σ z for each set of normals.
  T loss{};
  T distance{};
  T radial_variance{};  ///< Σ(w) along w − w0.
  T decay{};            ///< a/2, the rate at which √f falls.
  T stiffness{};        ///< The trace of the Gauss–Newton matrix, above its largest eigenvalue.
  T diffusivity{};      ///< Tr Σ / (2f)

  template <std::size_t Sets>
  void move_to(const Buffer<T>& w, const std::array<const T*, Sets>& z) {
    const SampleTotals<T> totals = pass_(w, z, gradient, noise);
    const double share = 1.0 / samples_;
    std::array<T, Sets> z_sums;
    for (std::size_t s = 0; s != Sets; ++s)
      z_sums[s] = std::accumulate(z[s], z[s] + samples_, T(0.0));
    T slope(0.0), moved(0.0);
    for (std::size_t k = 0; k < start.size(); ++k) {
      const T mean = gradient[k] *= share;
      for (std::size_t s = 0; s != Sets; ++s) {
        noise[s][k] = std::sqrt(share) * (noise[s][k] - z_sums[s] * mean);
      }
      slope += square(mean);
      moved += square(w[k] - start[k]);
    }
    loss = share * totals.losses;
    distance = sqrt(moved);
    radial_variance = max(share * totals.radial_squares - square(share * totals.radials), T(0.0)) /
                      (moved + tiny);
    decay = slope / (2.0 * loss + tiny);
    stiffness = share * totals.curvatures;
    diffusivity = max(share * totals.squares - slope, T(0.0)) / (2.0 * loss + tiny);
  }

  /// The slowest rate is not known, so a tenth of the fastest stands in for it.
  T relaxation(const T& fastest, double eta) const {
    return max(decay, 0.1 * fastest) + eta * diffusivity * fastest + least_rate;
  }

  Sighting<T> sighting(double eta) const { return {loss, distance, eta * radial_variance}; }

 private:
  Count samples_;
  SamplePass<Loss, T> pass_;
};

}  // namespace sgdphase
