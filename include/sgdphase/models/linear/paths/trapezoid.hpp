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
template <class Network, template <class> class Frozen = RankOneKernel>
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
        predicted_(dim) {
    const double largest = std::ranges::max(system.inputs->eigenvalues);
    for (const double eigenvalue : system.inputs->eigenvalues) {
      inverse_eigenvalues_.push_back(1 / eigenvalue);
      relative_.push_back(eigenvalue / largest);
      squared_relative_.push_back(square(relative_.back()));
    }
  }

  Sighting<T> look(const Batch<T>& batch) {
    this->survey(batch);
    return sight(0, here, batch.state.interval);
  }

  void step(Batch<T>& batch) {
    T* const w = batch.weights.data();
    T* const middle = middle_weights_.data();
    tau_ = stage_length(batch);
    relaxation_.freeze(here, unmodelled, tau_);
    const T relaxations = tau_ * rates.relaxation();
    // C falls by the factor s² in a stage under the drift alone; it is taken at mid-stage.
    const T x = tau_ * rates.slowness * rates.decay;
    const T s = 1.0 / (1.0 + x + 0.5 * square(x));
    const T spread = 2.0 * sqrt(eta * tau_ * s);

    noise_->draw(batch.normals(0), impulse.data());
    const T* const y = shake(w, spread * sqrt(s));
    relaxation_.impulse(y, spread, impulse.data());
    this->descend(batch, middle);
    relaxation_.predict(y, impulse.data(), predicted_.data());
    batch.spend(tau_, relaxations);

    midpoint_.move_to(middle);
    batch.watch(sight(1, midpoint_, tau_), 1);
    noise_->draw_extrapolated(s, batch.normals(1), impulse.data());
    // What the frozen drift failed to predict counts twice, as the changes in J and C do.
    for (int k = 0; k < dim; ++k) predicted_[k] = 2.0 * midpoint_.y[k] - predicted_[k];
    relaxation_.impulse(predicted_.data(), spread, impulse.data());
    here.descend(impulse.data(), -1, middle, w);
    midpoint_.descend(impulse.data(), 2, w, w);
    batch.spend(tau_, relaxations);
  }

 private:
  /// Modes that relax within a stage shake the weights without moving the error, which flattens the
  /// network. A kick χ with their missed variation, and its undoing from where it leads, has that
  /// effect. Takes the unit noise from `impulse`, and returns the error afterwards.
  const T* shake(T* w, const T& spread) {
    const auto matters = tau_ * rates.decay > 0.5 && rates.bending > 1e-3 * rates.decay;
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

  /// A stage resolves the fastest mode at first. While that mode is stable in mean square it dies
  /// out, and the stages lengthen in proportion to time until they resolve only the error that is
  /// left. docs/paths.md gives the accuracy that these constants were chosen for.
  T stage_length(const Batch<T>& batch) {
    constexpr double decay_per_stage = 0.35;
    constexpr double bending_per_stage = 0.1;
    constexpr double variance_per_stage = 0.13;
    constexpr double growth_per_step = 0.15;
    constexpr double load_without_growth = 0.8;
    const Stepping& stepping = batch.stepping;
    const T noise = noise_severity() * rates.noise * caution_near_record(batch.state);
    const T pace = rates.decay * (1 / decay_per_stage) + rates.bending * (1 / bending_per_stage) +
                   noise * (1 / variance_per_stage);
    const T for_fastest = stepping.refinement / (pace + least_rate);
    const T decay = min(0.25 * room_above_target(stepping, here.loss), T(stepping.most_decay));
    const T for_error =
        min(for_fastest, decay / (rates.decay + least_rate)) / (rates.slowness + tiny);
    const T stability = 1.0 - min(rates.load * (1 / load_without_growth), T(2.0));
    const T grown =
        batch.state.interval * (1.0 + growth_per_step * min(stepping.refinement, 1.0) * stability);
    return min(max(grown, for_fastest), for_error);
  }

  /// The noise at this error, as a multiple of the most that any error has: tables with outliers
  /// are mostly far below that. Noise along y can make the extrapolated covariance negative, so it
  /// counts for more.
  T noise_severity() {
    T* const along = impulse.data();
    const T inverse = 1.0 / here.loss;
    for (int k = 0; k < dim; ++k) along[k] = relative_[k] * inverse * here.y[k];
    const double most = this->inputs.noise_strength + tiny;
    const T total = max(inverse * noise_->trace(squared_relative_.data()), T(0.2 * most));
    return (total + 4.0 * noise_->variance(0, along)) * (1 / most);
  }

  /// A mode that relaxes within a stage does not carry the distance far, however noisy it is.
  Sighting<T> sight(int stage, PathPoint<Network>& point, const T& tau) {
    const T slowest_relaxed = 1.0 / (tau * point.tangent.theta + tiny);
    return point.sighting(*noise_, stage, eta, [&](int k) {
      return min(slowest_relaxed * inverse_eigenvalues_[k], T(1.0));
    });
  }

  std::unique_ptr<Noise<T>> noise_;
  Relaxation<T, Frozen<T>> relaxation_;
  PathPoint<Network> midpoint_;
  Buffer<T> middle_weights_;
  Buffer<T> predicted_;
  std::vector<double> inverse_eigenvalues_;
  std::vector<double> relative_;  ///< λ/λ_max
  std::vector<double> squared_relative_;
  T tau_{};
};

}  // namespace sgdphase
