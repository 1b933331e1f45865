#pragma once

#include "sgdphase/models/linear/paths/plain_steppers.hpp"
#include "sgdphase/models/linear/paths/relaxation.hpp"

namespace sgdphase {

/// An exponential form of the weak trapezoidal method of Anderson and Mattingly (2011).
///
/// A step has two stages of length τ. The first is an exponential Euler step to a midpoint. The
/// second uses the Jacobian 2J_1 − J_0 and the covariance 2C_1 − C_0, extrapolated through that
/// midpoint, which cancels the first stage's error with no iterated integrals. docs/paths.md has
/// the derivation.
template <class Network>
class LinearTrapezoid : public LinearStepper<Network> {
  using T = typename Network::Scalar;
  using Base = LinearStepper<Network>;
  using Base::dim, Base::eta, Base::here, Base::impulse, Base::rates, Base::unmodelled;

 public:
  LinearTrapezoid(const LinearSystem& system, const Stepping& stepping)
      : Base(system, stepping),
        noise_(make_noise<T>(*system.inputs)),
        relaxation_(dim),
        midpoint_(system, this->network),
        middle_weights_(this->start().size()),
        predicted_(dim) {}

  Sighting<T> look(const Batch<T>& batch) {
    this->survey(batch);
    tau_ = stage_length(batch);
    relaxation_.freeze(here, here.tangent.theta + unmodelled, tau_);
    return sight(0, here);
  }

  void step(Batch<T>& batch) {
    T* const w = batch.weights.data();
    T* const middle = middle_weights_.data();
    const T relaxations = tau_ * rates.relaxation();
    // C falls by the factor s² in a stage under the drift alone; it is taken at mid-stage.
    const T x = tau_ * rates.slowness * rates.decay;
    const T s = 1.0 / (1.0 + x + 0.5 * square(x));
    const T spread = 2.0 * sqrt(eta * tau_ * s);

    noise_->draw(batch.normals(0), impulse.data());
    relax(here.y.data(), spread);
    this->learn(batch, here.descend(impulse.data(), 1, w, middle));
    relaxation_.predict(here.y.data(), impulse.data(), predicted_.data());
    batch.spend(tau_, relaxations);

    midpoint_.move_to(middle);
    batch.watch(sight(1, midpoint_), 1);
    noise_->draw_extrapolated(s, batch.normals(1), impulse.data());
    // What the frozen drift failed to predict counts twice, as the changes in J and C do.
    for (int k = 0; k < dim; ++k) predicted_[k] = 2.0 * midpoint_.y[k] - predicted_[k];
    relax(predicted_.data(), spread);
    here.descend(impulse.data(), -1, middle, w);
    midpoint_.descend(impulse.data(), 2, w, w);
    batch.spend(tau_, relaxations);
  }

 private:
  T stage_length(const Batch<T>& batch) const {
    const T pace = rates.decay * (1 / kx) + rates.bending * (1 / kb) + rates.noise * (1 / kv);
    const T fast = batch.stepping.refinement / (pace + least_rate);
    const T growth =
        1.0 + kg * batch.stepping.refinement * (1.0 - min(rates.load * (1 / kl), T(2.0)));
    const T slow =
        min(fast, room_above_target(batch.stepping, here.loss) / (4.0 * rates.decay + least_rate)) /
        (rates.slowness + tiny);
    const T most = batch.stepping.most_decay / (rates.slowness * rates.decay + least_rate);
    return min(max(batch.state.interval * growth, fast), min(slow, most));
  }

  Sighting<T> sight(int stage, const PathPoint<Network>& point) {
    noise_->set(stage, point.y.data(), point.loss);
    T* const p = impulse.data();
    point.outward(p);
    for (int k = 0; k < dim; ++k) p[k] *= relaxation_.inverse_boost(k);
    return {point.loss, point.distance, 4 * eta * noise_->variance(stage, p)};
  }

  /// Turns the unit noise in `impulse` into the stage's impulse φ (2τ y + G · spread · noise).
  void relax(const T* y, const T& spread) {
    for (int k = 0; k < dim; ++k) {
      impulse[k] = 2.0 * tau_ * y[k] + spread * relaxation_.boost(k) * impulse[k];
    }
    relaxation_.filter(impulse.data());
  }

  static constexpr double kx = 0.35, kb = 0.1, kv = 0.06, kg = 0.15, kl = 0.7;
  std::unique_ptr<Noise<T>> noise_;
  Relaxation<T> relaxation_;
  PathPoint<Network> midpoint_;
  Buffer<T> middle_weights_;
  Buffer<T> predicted_;
  T tau_{};
};

}  // namespace sgdphase
