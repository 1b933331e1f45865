#pragma once

#include "sgdphase/kernel/stepper_lanes.hpp"

namespace sgdphase {

/// A model's mean gradient g over the coming step's batch: Stepping::batch independent draws, or
/// the exact gradient if that is infinite.
template <class G, class T = typename G::Scalar>
concept BatchGradient = requires(G gradient, LaneState<T>& lanes, T* to) {
  { gradient.layout() } -> std::convertible_to<Layout>;
  { gradient.cost() } -> std::convertible_to<Count>;
  { gradient.evaluate(lanes) } -> std::same_as<Observation<T>>;
  { gradient.loss(lanes, 0) } -> std::same_as<double>;
  /// to −= ηg at the point last evaluated. Sets the sharpness, and returns the rate at which
  /// the error's size changes.
  { gradient.descend(lanes, to) } -> std::same_as<T>;
};

/// Iteration (1) with mini-batches and momentum b: w′ = w − ηg + b(w − previous w).
template <BatchGradient Gradient>
class Sgd : public Gradient {
  using T = typename Gradient::Scalar;

 public:
  using Gradient::Gradient;

  void step(LaneState<T>& lanes) {
    const Stepping& stepping = lanes.stepping;
    Buffer<T>& w = lanes.weights;
    Buffer<T>& velocity = lanes.velocity;
    T* const moving = stepping.momentum == 0 ? w.data() : velocity.data();
    for (T& entry : velocity) entry *= stepping.momentum;
    const T rate = this->descend(lanes, moving);
    for (std::size_t k = 0; k < velocity.size(); ++k) w[k] += velocity[k];
    lanes.advance_time(lanes.state.eta, rate * (1 / (1 - stepping.momentum)));
    lanes.state.time = (lanes.state.steps + 1.0) * lanes.state.eta;  // Without a sum's rounding.
  }
};

}  // namespace sgdphase
