#pragma once

#include "sgdphase/models/linear/paths/system.hpp"
#include "sgdphase/models/linear/paths/tangent.hpp"

namespace sgdphase {

/// The local rates of the error, for a direction in which S has its largest eigenvalue.
template <class T>
struct LinearRates {
  T decay;     ///< Of the frozen linear drift: 2 Θ λ_max.
  T bending;   ///< Of the change in J that the drift causes.
  T noise;     ///< The relative variance that y gains.
  T load;      ///< An upper estimate of η b(w). Below 1, fast modes are stable in mean square.
  T slowness;  ///< αᵀSα / (λ_max ‖α‖²): multiplies them all for the direction of α.

  T relaxation() const { return slowness * (decay + bending + noise); }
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

  Tangent<T> tangent;
  std::vector<double> roots;  ///< The diagonal of S^(1/2).
  Buffer<T> y;                ///< S^(1/2) α
  T loss{};
  T distance{};

  int dim() const { return static_cast<int>(y.size()); }

  void move_to(const T* w) {
    w_ = w;
    network_.linearise(w, tangent);
    T f(0.0), alpha_squared(0.0), beta_squared(0.0);
    for (int k = 0; k < dim(); ++k) {
      const T alpha = tangent.beta[k] - target_[k];
      y[k] = roots[k] * alpha;
      f += square(y[k]);
      alpha_squared += square(alpha);
      beta_squared += square(tangent.beta[k]);
    }
    loss = f;
    alpha_squared_ = alpha_squared;
    beta_squared_ = beta_squared;
    distance = sqrt(tangent.squared_distance);
  }

  /// `unmodelled` is an estimate of the part of Θ that the tangent leaves out.
  LinearRates<T> rates(double eta, const T& unmodelled) const {
    const T theta = tangent.theta + unmodelled + tangent.gain * beta_squared_;
    // ‖∇²β‖ ‖α‖, from the blocks that join W_1 to the other layers and those to each other.
    const T bend = sqrt((tangent.theta * tangent.gain + tangent.cross_gain * beta_squared_ +
                         unmodelled * tangent.gain) *
                        alpha_squared_);
    const T top = largest_ * (theta + bend);
    return {.decay = 2 * largest_ * theta,
            .bending = 2 * largest_ * bend,
            .noise = 4 * eta * inputs_.second_noise_moment * square(top),
            .load = eta * inputs_.first_noise_moment * top,
            .slowness = loss / (largest_ * alpha_squared_ + tiny)};
  }

  /// The gradient of the distance from w0 with respect to a whitened impulse, up to sign.
  void outward(T* p) const {
    const T inverse = 1.0 / (distance + 1e-140);
    for (int k = 0; k < dim(); ++k) p[k] = roots[k] * inverse * tangent.outward[k];
  }

  /// to = from − weight · Jᵀ S^(1/2) ζ. Returns the Rayleigh quotient, in this direction, of the
  /// part of Θ that the tangent leaves out.
  T descend(const T* zeta, double weight, const T* from, T* to) {
    for (int k = 0; k < dim(); ++k) xi_[k] = weight * roots[k] * zeta[k];
    return network_.descend(w_, tangent, xi_.data(), from, to) / (dot(xi_, xi_, dim()) + tiny);
  }

 private:
  const WhitenedInputs& inputs_;
  const std::vector<double>& target_;
  Network& network_;
  double largest_;
  const T* w_ = nullptr;
  Buffer<T> xi_;
  T alpha_squared_{};
  T beta_squared_{};
};

}  // namespace sgdphase
