#pragma once

#include "sgdphase/kernel/lane_state.hpp"
#include "sgdphase/kernel/step_control.hpp"
#include "sgdphase/models/linear/paths/make_noise.hpp"
#include "sgdphase/models/linear/paths/point.hpp"

namespace sgdphase {

/// What the steppers of the linear network share. Each moves by −Jᵀ S^(1/2) ζ for some impulse ζ.
template <class Network>
class LinearStepper {
 public:
  using Scalar = typename Network::Scalar;

  LinearStepper(const LinearSystem& system, const Stepping& stepping)
      : inputs(*system.inputs),
        eta(stepping.eta),
        dim(system.shape.dim),
        unmodelled_at_start(system.unmodelled),
        network(system),
        here(system, network),
        impulse(dim) {}

  std::vector<double> start() const { return network.start(); }
  int normal_count() const { return dim; }
  Count cost() const {
    return 8 * std::ssize(start()) + (inputs.law == Law::file ? square(square(Count{dim})) / 4 : 0);
  }

 protected:
  using T = Scalar;

  /// Looks at the batch's weights and finds their rates.
  void survey(const LaneState<T>& batch) {
    here.move_to(batch.weights.data());
    unmodelled = select(batch.state.steps == 0.0, T(unmodelled_at_start), batch.state.learned);
    rates = here.rates(eta, unmodelled);
  }

  /// Moves from here by the impulse, and learns from it what the tangent leaves out. One direction
  /// underestimates that, so recent ones are remembered.
  void descend(LaneState<T>& batch, T* to) {
    const T left_out = here.template descend<true>(impulse.data(), 1, batch.weights.data(), to);
    batch.state.learned = max(left_out, 0.75 * unmodelled);
  }

  const WhitenedInputs& inputs;
  double eta;
  int dim;
  double unmodelled_at_start;
  Network network;
  PathPoint<Network> here;
  Buffer<T> impulse;
  T unmodelled{};
  LinearRates<T> rates{};
};

/// Euler–Maruyama for (2), of weak order one: ζ = 2y dt + 2√(η dt) C^(1/2) z.
///
/// Its steps are so short that one look, for their length and for the bridge, serves several.
template <class Network>
class LinearEuler : public LinearStepper<Network> {
  using T = typename Network::Scalar;
  using Base = LinearStepper<Network>;
  using Base::dim, Base::eta, Base::here, Base::impulse, Base::rates;

 public:
  LinearEuler(const LinearSystem& system, const Stepping& stepping)
      : Base(system, stepping),
        steps_per_look(stepping.single_steps ? 1 : 12),
        noise_(make_noise<T>(*system.inputs)) {}

  const int steps_per_look;

  int normal_count() const { return steps_per_look * dim; }

  Sighting<T> look(const LaneState<T>& batch) {
    this->survey(batch);
    return here.sighting(*noise_, 0, eta, [](int) { return 1.0; });
  }

  void step(LaneState<T>& batch) {
    const T noise = rates.noise * caution_near_record(batch.state);
    const T dt = euler_interval(batch.stepping, rates.decay + rates.bending + noise);
    const T spread = 2.0 * sqrt(eta * dt);
    T* const w = batch.weights.data();
    const auto push = [&](const T* normals) {
      noise_->draw(normals, impulse.data());
      for (int k = 0; k < dim; ++k) impulse[k] = 2.0 * dt * here.y[k] + spread * impulse[k];
    };
    const T* const z = batch.normals(0);
    push(z);
    this->descend(batch, w);
    for (int later = 1; later < steps_per_look; ++later) {
      here.glance_at(w);
      noise_->set(0, here.y.data(), here.loss);
      push(z + later * dim);
      here.descend(impulse.data(), 1, w, w);
    }
    batch.spend(steps_per_look * dt, steps_per_look * dt * rates.relaxation());
  }

 private:
  std::unique_ptr<Noise<T>> noise_;
};

/// Iteration (1): ζ = 2η (y·U) U for a fresh whitened input U.
template <class Network>
class LinearSgd : public LinearStepper<Network> {
  using T = typename Network::Scalar;
  using Base = LinearStepper<Network>;
  using Base::dim, Base::eta, Base::here, Base::impulse, Base::inputs, Base::rates;

 public:
  using Base::Base;

  /// Dropping two coordinates of a uniform point on a sphere leaves a uniform point in a ball.
  int normal_count() const { return inputs.full_dim + (inputs.law == Law::ball ? 2 : 0); }

  Sighting<T> look(const LaneState<T>& batch) {
    this->survey(batch);
    return {here.loss, here.distance, T(0.0)};
  }

  void step(LaneState<T>& batch) {
    T* const U = impulse.data();
    draw_input(batch, U);
    const T factor = 2 * eta * dot(here.y, U, dim);
    for (int k = 0; k < dim; ++k) U[k] *= factor;
    this->descend(batch, batch.weights.data());
    batch.spend(T(eta), eta * rates.relaxation());
  }

 private:
  void draw_input(LaneState<T>& batch, T* U) const {
    if (inputs.law == Law::file) {
      const T sample = batch.sample_index(inputs.rows.size() / dim);
      gather_rows(inputs.rows.data(), sample, dim, U);
      return;
    }
    const T* const z = batch.normals(0);
    const int n = normal_count();
    const T scale = inputs.law == Law::sphere || inputs.law == Law::ball
                        ? sqrt(static_cast<double>(n) / (dot(z, z, n) + tiny))
                        : T(1.0);
    for (int k = 0; k < dim; ++k) {
      U[k] = inputs.law == Law::rademacher ? select(z[k] < 0.0, T(-1.0), T(1.0)) : scale * z[k];
    }
  }
};

}  // namespace sgdphase
