#pragma once

#include "sgdphase/models/linear/paths/plain_steppers.hpp"
#include "sgdphase/models/linear/paths/relaxation.hpp"
#include "sgdphase/models/linear/paths/stage_length.hpp"

namespace sgdphase {

/// An exponential form of the weak trapezoidal method of Anderson and Mattingly (2011).
///
/// A step has two stages of length τ. The first is an exponential Euler step to a midpoint. The
/// second uses the Jacobian 2J_1 − J_0 and the covariance 2C_1 − C_0, extrapolated through that
/// midpoint, which cancels the first stage's error with no iterated integrals. docs/paths.md has
/// the formulas.
template <class Network, template <class> class Frozen = RankOneKernel>
class LinearTrapezoid : public LinearStepper<Network> {
  using T = typename Network::Scalar;
  using Base = LinearStepper<Network>;
  using Base::dim, Base::eta, Base::here, Base::impulse, Base::rates, Base::unmodelled;

 public:
  LinearTrapezoid(const LinearSystem& system, const Stepping& stepping)
      : Base(system, stepping),
        noise_(make_noise<T>(*system.inputs)),
        stage_length_(*system.inputs),
        relaxation_(dim),
        midpoint_(system, this->network),
        middle_weights_(this->start().size()),
        predicted_(dim) {
    for (const double eigenvalue : system.inputs->eigenvalues) {
      inverse_eigenvalues_.push_back(1 / eigenvalue);
    }
  }

  Sighting<T> look(const LaneState<T>& batch) {
    this->survey(batch);
    return sight(0, here, batch.state.interval);
  }

  void step(LaneState<T>& batch) {
    T* const w = batch.weights.data();
    T* const middle = middle_weights_.data();
    const T tau = stage_length_(batch, rates, *noise_, here.y.data());
    relaxation_.freeze(here, unmodelled, tau);
    const T relaxations = tau * rates.relaxation();
    // C falls by the factor s² in a stage under the drift alone; it is taken at mid-stage.
    const T x = tau * rates.slowness * rates.decay;
    const T s = 1.0 / (1.0 + x + 0.5 * square(x));
    const T spread = 2.0 * sqrt(eta * tau * s);

    noise_->draw(batch.normals(0), impulse.data());
    const T* const y = shake(w, tau, spread * sqrt(s));
    relaxation_.impulse(y, spread, impulse.data());
    this->descend(batch, middle);
    relaxation_.predict(y, impulse.data(), predicted_.data());
    batch.spend(tau, relaxations);

    midpoint_.move_to(middle);
    batch.watch(sight(1, midpoint_, tau), 1);
    noise_->draw_extrapolated(s, batch.normals(1), impulse.data());
    // What the frozen drift failed to predict counts twice, as the changes in J and C do.
    for (int k = 0; k < dim; ++k) predicted_[k] = 2.0 * midpoint_.y[k] - predicted_[k];
    relaxation_.impulse(predicted_.data(), spread, impulse.data());
    here.descend(impulse.data(), -1, middle, w);
    midpoint_.descend(impulse.data(), 2, w, w);
    batch.spend(tau, relaxations);
  }

 private:
  /// Modes that relax within a stage shake the weights without moving the error, which flattens the
  /// network. A kick χ with their missed variation, and its undoing from where it leads, has that
  /// effect. Takes the unit noise from `impulse`, and returns the error afterwards.
  const T* shake(T* w, const T& tau, const T& spread) {
    const auto matters = tau * rates.decay > 0.5 && rates.bending > 1e-3 * rates.decay;
    if (!any(matters)) return here.y.data();
    T* const kick = predicted_.data();
    for (int k = 0; k < dim; ++k) {
      kick[k] =
          select(matters, spread * sqrt(relaxation_.missed_variation(k)) * impulse[k], T(0.0));
    }
    here.descend(kick, 1, w, middle_weights_.data());
    midpoint_.glance_at(middle_weights_.data());
    midpoint_.descend(kick, -1, middle_weights_.data(), w);
    midpoint_.glance_at(w);
    for (int k = 0; k < dim; ++k) predicted_[k] = select(matters, midpoint_.y[k], here.y[k]);
    return predicted_.data();
  }

  /// A mode that relaxes within a stage does not carry the distance far, however noisy it is.
  Sighting<T> sight(int stage, PathPoint<Network>& point, const T& tau) {
    const T slowest_relaxed = 1.0 / (tau * point.tangent.theta + tiny);
    return point.sighting(*noise_, stage, eta, [&](int k) {
      return min(slowest_relaxed * inverse_eigenvalues_[k], T(1.0));
    });
  }

  std::unique_ptr<Noise<T>> noise_;
  StageLength<T> stage_length_;
  Relaxation<T, Frozen<T>> relaxation_;
  PathPoint<Network> midpoint_;
  Buffer<T> middle_weights_;
  Buffer<T> predicted_;
  std::vector<double> inverse_eigenvalues_;
};

}  // namespace sgdphase
