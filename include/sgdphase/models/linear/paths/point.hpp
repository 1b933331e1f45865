#pragma once

#include "sgdphase/kernel/lane_state.hpp"
#include "sgdphase/kernel/step_control.hpp"
#include "sgdphase/models/linear/paths/linearization.hpp"
#include "sgdphase/models/linear/paths/noise.hpp"
#include "sgdphase/models/linear/paths/system.hpp"

namespace sgdphase {

/// The local rates of the error, for a direction in which S has its largest eigenvalue.
template <class T>
struct LinearRates {
  T decay;     ///< Of the frozen linear drift: 2 Θ λ_max.
  T bending;   ///< Of the change in J that the drift causes.
  T noise;     ///< The relative variance that y gains.
  T load;      ///< Below 1, every mode is stable in mean square.
  T slowness;  ///< αᵀSα / (λ_max ‖α‖²): multiplies them all for the direction of α.

  T relaxation() const { return slowness * (decay + bending + noise) + least_rate; }
};

/// A point of a path of the linear network: its error, and the moves that start from it.
template <class Network>
class PathPoint {
  using T = typename Network::Scalar;

 public:
  PathPoint(const LinearSystem& system, Network& network)
      : tangent(network.blank_tangent()),
        y(system.shape.dim),
        inputs_(*system.inputs),
        target_(system.target),
        network_(network),
        largest_(std::ranges::max(inputs_.eigenvalues)),
        xi_(tangent.beta.size()) {
    for (const double eigenvalue : inputs_.eigenvalues) roots.push_back(std::sqrt(eigenvalue));
  }

  Linearization<T> tangent;
  std::vector<double> roots;  ///< The diagonal of S^(1/2).
  Buffer<T> y;                ///< S^(1/2) α
  T loss{};
  T distance{};

  int dim() const { return static_cast<int>(y.size()); }

  void move_to(const T* w) {
    network_.linearise(w, tangent);
    find_error(w);
    distance = sqrt(tangent.squared_distance);
  }

  /// Renews only the error and the direction of descent.
  void glance_at(const T* w) {
    network_.evaluate(w, tangent);
    find_error(w);
  }

  /// The lower triangle of Θ.
  void find_theta(T* theta) const { network_.find_theta(w_, tangent, theta); }

  /// `unmodelled` is an estimate of the part of Θ that the tangent leaves out.
  LinearRates<T> rates(double eta, const T& unmodelled) const {
    T alpha_squared(0.0), beta_squared(0.0);
    for (int k = 0; k < dim(); ++k) {
      alpha_squared += square(tangent.beta[k] - target_[k]);
      beta_squared += square(tangent.beta[k]);
    }
    const T theta = tangent.theta + unmodelled + tangent.gain * beta_squared;
    // ‖∇²β‖ ‖α‖, from the blocks that join W_1 to the other layers and those to each other.
    const T bend = sqrt((tangent.theta * tangent.gain + tangent.cross_gain * beta_squared +
                         unmodelled * tangent.gain) *
                        alpha_squared);
    const T top = largest_ * (theta + bend);
    return {.decay = 2 * largest_ * theta,
            .bending = 2 * largest_ * bend,
            .noise = 4 * eta * inputs_.noise_strength * square(top),
            .load = eta * inputs_.noise_load * top,
            .slowness = loss / (largest_ * alpha_squared + tiny)};
  }

  /// The variance rate of the distance from w0, under `noise` at `stage`, when mode k's share of
  /// the noise is damped by damping(k).
  template <class Damping>
  Sighting<T> sighting(Noise<T>& noise, int stage, double eta, Damping damping) {
    noise.set(stage, y.data(), loss);
    for (int k = 0; k < dim(); ++k) xi_[k] = roots[k] * tangent.outward[k] * damping(k);
    const T scale = 4 * eta / (tangent.squared_distance + tiny);
    return {loss, distance, scale * noise.variance(stage, xi_.data())};
  }

  /// to = from − weight · Jᵀ S^(1/2) ζ. If `Measure`, returns the Rayleigh quotient, along this
  /// move, of the part of Θ that the tangent leaves out.
  template <bool Measure = false>
  T descend(const T* zeta, double weight, const T* from, T* to) {
    for (int k = 0; k < dim(); ++k) xi_[k] = weight * roots[k] * zeta[k];
    const T left_out = network_.template descend<Measure>(w_, tangent, xi_.data(), from, to);
    return Measure ? left_out / (dot(xi_, xi_, dim()) + tiny) : T(0.0);
  }

 private:
  void find_error(const T* w) {
    w_ = w;
    T f(0.0);
    for (int k = 0; k < dim(); ++k) {
      y[k] = roots[k] * (tangent.beta[k] - target_[k]);
      f += square(y[k]);
    }
    loss = f;
  }
  const WhitenedInputs& inputs_;
  const std::vector<double>& target_;
  Network& network_;
  double largest_;
  const T* w_ = nullptr;
  Buffer<T> xi_;
};

}  // namespace sgdphase
