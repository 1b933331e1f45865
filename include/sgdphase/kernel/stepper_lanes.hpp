#pragma once

#include "sgdphase/kernel/lane_state.hpp"

namespace sgdphase {

/// Drives a Stepper, which provides
///   Scalar                 a Pack or a double,
///   start()                w0 in its layout,
///   normal_count()         the normals that a stage uses,
///   cost()                 a rough count of the operations in a step,
///   look(batch)            a Sighting at the batch's weights, with no effect on the batch's paths,
///   step(batch)            one step, or steps_per_look if it has that, from the point last looked
///   at.
template <class Stepper>
class StepperLanes final : public Lanes {
  using T = typename Stepper::Scalar;
  static constexpr std::size_t state_size = sizeof(PathState<double>) / sizeof(double);

 public:
  template <class System>
  StepperLanes(const System& system, const Stepping& stepping)
      : stepper_(system, stepping),
        start_(stepper_.start()),
        batch_(stepping, start_.size(), stepper_.normal_count()),
        rounds_(1 + 2'000'000 / (100 + stepper_.cost())) {}

  int size() const override { return lanes_in<T>; }
  const std::vector<double>& start() const override { return start_; }

  void put(int lane, const Path& path) override {
    const auto values = std::bit_cast<std::array<double, state_size>>(path.state);
    T* const state = reinterpret_cast<T*>(&batch_.state);
    for (std::size_t k = 0; k < state_size; ++k) set_lane(state[k], lane, values[k]);
    for (std::size_t k = 0; k < start_.size(); ++k) {
      set_lane(batch_.weights[k], lane, path.weights[k]);
    }
  }

  PathState<double> state(int lane) const override {
    std::array<double, state_size> values{};
    const T* const state = reinterpret_cast<const T*>(&batch_.state);
    for (std::size_t k = 0; k < state_size; ++k) values[k] = lane_of(state[k], lane);
    return std::bit_cast<PathState<double>>(values);
  }

  void get(int lane, Path& path) const override {
    path.state = state(lane);
    path.weights.resize(start_.size());
    for (std::size_t k = 0; k < start_.size(); ++k) {
      path.weights[k] = lane_of(batch_.weights[k], lane);
    }
  }

  std::uint32_t advance() override {
    PathState<T>& s = batch_.state;
    for (Count round = 0; round < rounds_; ++round) {
      batch_.watch(stepper_.look(batch_), 0);
      // Written so that NaN is outside.
      const auto inside = s.loss > s.stop.least_loss && s.loss < infinity &&
                          s.farthest <= s.stop.most_farthest &&
                          s.clock - s.record_clock < s.stop.most_stall &&
                          s.clock < s.stop.most_clock && s.steps < s.stop.most_steps;
      if (any(!inside)) return as_bits(select(inside, T(0.0), T(1.0)));
      stepper_.step(batch_);
      s.looks += 1.0;
      s.steps += steps_per_look();
    }
    return 0;
  }

 private:
  double steps_per_look() const {
    if constexpr (requires { stepper_.steps_per_look; }) return stepper_.steps_per_look;
    return 1;
  }

  static std::uint32_t as_bits(const T& flags) {
    std::uint32_t bits = 0;
    for (int lane = 0; lane < lanes_in<T>; ++lane) {
      bits |= static_cast<std::uint32_t>(lane_of(flags, lane)) << lane;
    }
    return bits;
  }

  Stepper stepper_;
  std::vector<double> start_;
  LaneState<T> batch_;
  Count rounds_;
};

/// The lanes for the dynamics and scheme that `stepping` names.
template <class Sgd, class Euler, class Trapezoid, class System>
std::unique_ptr<Lanes> make_lanes(const System& system, const Stepping& stepping) {
  if (stepping.dynamics == Dynamics::sgd) {
    return std::make_unique<StepperLanes<Sgd>>(system, stepping);
  }
  if (stepping.scheme == Scheme::euler) {
    return std::make_unique<StepperLanes<Euler>>(system, stepping);
  }
  return std::make_unique<StepperLanes<Trapezoid>>(system, stepping);
}

}  // namespace sgdphase
