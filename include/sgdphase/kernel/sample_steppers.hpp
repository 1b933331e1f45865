#pragma once

#include "sgdphase/kernel/sample_point.hpp"

// The steppers for any mean of n losses.

namespace sgdphase {

/// The SDE (2) by Euler–Maruyama (one stage) or by the explicit trapezoid (two), whose second stage
/// uses the drift 2∇f_1 − ∇f_0 and the noise 2σ_1 − σ_0.
template <SampleLoss Loss, int Stages>
class SampleSde {
  using T = Pack;

 public:
  using Scalar = T;

  SampleSde(const Loss& model, const Stepping& stepping)
      : samples_(model.samples()),
        eta_(stepping.eta),
        here_(model),
        midpoint_(model),
        middle_(here_.gradient) {}

  std::vector<double> start() const { return here_.start; }
  int normal_count() const { return samples_; }
  Count cost() const { return 10 * Stages * samples_ * std::ssize(here_.start); }

  Sighting<T> look(LaneState<T>& batch) {
    for (int stage = 0; stage < Stages; ++stage) z_[stage] = batch.normals(stage);
    here_.move_to(batch.weights, z_);
    return here_.sighting(eta_);
  }

  void step(LaneState<T>& batch) {
    Buffer<T>& w = batch.weights;
    const int size = w.size();
    const T curvature = max(here_.decay, batch.state.learned);
    const T fastest = max(here_.stiffness, curvature);
    const T noise_rate = eta_ * here_.diffusivity * (Stages == 1 ? fastest : curvature);
    const T tau = stage_length(batch, curvature, fastest, noise_rate);
    const T spread = sqrt(eta_ * tau);
    const T relaxations = tau * here_.relaxation(fastest, eta_);

    Buffer<T>& to = Stages == 1 ? w : middle_;
    for (int k = 0; k < size; ++k)
      to[k] = w[k] - tau * here_.gradient[k] + spread * here_.noise[0][k];
    batch.spend(tau, relaxations);
    if constexpr (Stages == 2) {
      midpoint_.template move_to<1>(middle_, {z_[1]});
      batch.watch(midpoint_.sighting(eta_), 1);
      T turned(0.0), moved(0.0);
      for (int k = 0; k < size; ++k) {
        turned += square(midpoint_.gradient[k] - here_.gradient[k]);
        moved += square(middle_[k] - w[k]);
        w[k] = middle_[k] - tau * (2.0 * midpoint_.gradient[k] - here_.gradient[k]) +
               spread * (2.0 * midpoint_.noise[0][k] - here_.noise[1][k]);
      }
      batch.state.learned = max(sqrt(turned / (moved + tiny)), 0.75 * batch.state.learned);
      batch.spend(tau, relaxations);
    }
  }

 private:
  /// `curvature` is that along the recent moves, which sets the accuracy; `fastest` sets stability.
  T stage_length(const LaneState<T>& batch, const T& curvature, const T& fastest,
                 const T& noise_rate) const {
    const Stepping& stepping = batch.stepping;
    if constexpr (Stages == 1) return euler_interval(stepping, fastest + noise_rate);
    constexpr double decay_per_stage = 0.06;
    constexpr double variance_per_stage = 0.012;
    constexpr double curvature_per_stage = 0.2;
    constexpr double stable_stage = 0.6;
    const T noise = noise_rate * caution_near_record(batch.state);
    const T pace = max(here_.decay / decay_per_stage + noise / variance_per_stage,
                       max(curvature / curvature_per_stage, fastest / stable_stage));
    const T tau =
        1.0 / (max(pace / stepping.refinement, here_.decay / stepping.most_decay) + least_rate);
    // The curvature is measured by stepping, so the steps start short and grow gradually.
    const T first = euler_interval(stepping, fastest + eta_ * here_.diffusivity * fastest);
    return min(tau, select(batch.state.steps == 0.0, first, 1.5 * batch.state.interval));
  }

  Count samples_;
  double eta_;
  std::array<const T*, Stages> z_{};
  SamplePoint<Loss, T> here_;
  SamplePoint<Loss, T> midpoint_;
  Buffer<T> middle_;
};

/// Iteration (1). Paths draw different samples, so they step one at a time. A step costs one
/// sample; the loss, which costs them all, is looked at only as often as it can change by a tenth.
template <SampleLoss Loss>
class SampleSgd {
 public:
  using Scalar = double;

  SampleSgd(const Loss& model, const Stepping& stepping)
      : model_(model),
        eta_(stepping.eta),
        here_(model),
        gradient_(here_.gradient),
        scratch_(model.scratch_size()) {
    here_.template move_to<0>({here_.start.begin(), here_.start.end()}, {});
    const double steps_to_change = 0.05 / (eta_ * here_.stiffness + tiny);
    period_ = std::floor(std::clamp<double>(steps_to_change, 1, model.samples()));
  }

  std::vector<double> start() const { return here_.start; }
  int normal_count() const { return 0; }
  Count cost() const { return 10 * std::ssize(here_.start) * model_.samples() / period_; }

  Sighting<double> look(LaneState<double>& batch) {
    double loss = batch.state.loss;
    if (std::fmod(batch.state.steps, period_) == 0) {
      here_.template move_to<0>(batch.weights, {});
      loss = here_.loss;
      batch.state.learned = here_.relaxation(here_.stiffness, eta_);
    }
    double moved = 0;
    for (std::size_t k = 0; k < gradient_.size(); ++k) {
      moved += square(batch.weights[k] - here_.start[k]);
    }
    return {loss, std::sqrt(moved), 0};
  }

  void step(LaneState<double>& batch) {
    const auto sample = static_cast<Count>(batch.sample_index(model_.samples()));
    model_.loss(std::span<const double>(batch.weights), sample, std::span<double>(gradient_),
                std::span<double>(scratch_));
    for (std::size_t k = 0; k < gradient_.size(); ++k) batch.weights[k] -= eta_ * gradient_[k];
    batch.spend(eta_, eta_ * batch.state.learned);
  }

 private:
  const Loss& model_;
  double eta_;
  SamplePoint<Loss, double> here_;
  Buffer<double> gradient_;
  Buffer<double> scratch_;
  double period_ = 1;
};

}  // namespace sgdphase
