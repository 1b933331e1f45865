#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sgdphase/ensemble/block.hpp"
#include "sgdphase/ensemble/path_driver.hpp"

namespace sgdphase {

/// One path over time, from t = 0 to its end. Long paths are thinned to some thousand points.
struct Trace {
  Outcome outcome = Outcome::unconverged;
  Count steps = 0;
  std::vector<double> time;
  std::vector<double> loss;
  std::vector<double> distance;       ///< ‖w_t − w0‖
  std::vector<double> farthest;       ///< Its running maximum, between steps too.
  std::vector<double> to_endpoint;    ///< ‖w_t − w_end‖
  std::vector<double> sharpness;      ///< λ_max(Hf(w_t))
  std::vector<double> final_weights;  ///< In the order of model.weights.
};

/// What the paths need of a model at one site.
struct PathModel {
  std::unique_ptr<Kernel> kernel;
  double least_loss = 0;  ///< The constant that the kernel's loss leaves out of f.
  double resolution = 0;  ///< The loss below which rounding hides any further progress.
  bool smooth = true;     ///< Whether the gradient is continuous.
  /// From the kernel's coordinates, without a velocity, to the model's.
  std::function<std::vector<double>(std::span<const double>)> weights;
  /// λ_max(Hf) at the model's weights.
  std::function<double(std::span<const double>)> sharpness;
};

/// The paths of a model at one site.
class Simulator {
 public:
  explicit Simulator(PathModel model);

  /// False if abandoned; the blocks that had ended by then have been taken.
  bool run(const BlockQueue& queue, const KeepGoing& keep_going) const;

  /// One whole block; nothing if abandoned.
  std::optional<Tally> run(const Ensemble& ensemble, Count first, Count count,
                           const KeepGoing& keep_going) const;

  /// Replays one path exactly as run() does.
  Trace trace(const Ensemble& ensemble, Count index) const;

  /// False for SGD with an η so small that its paths cannot end within their budget; run() skips
  /// such an ensemble. Nothing if abandoned.
  std::optional<bool> feasible(const Ensemble& ensemble, const KeepGoing& keep_going) const;

  /// How many of the ensemble's paths step together.
  int lanes(const Ensemble& ensemble) const {
    return driver(ensemble, PathDriver::Use::plain).lanes();
  }

  /// The steps that the latest counted paths kept the lanes for, idle ones included.
  double lane_steps() const { return lane_steps_; }

  const PathModel& model() const { return model_; }

 private:
  /// How long gradient flow is active, and what that depends on.
  struct FlowTime {
    std::array<double, 2> settings;
    double time;
  };

  PathDriver driver(const Ensemble& ensemble, PathDriver::Use use) const;
  using EndSink = std::function<void(const Path&)>;
  bool count_paths(const BlockQueue& queue, const EndSink& note, const KeepGoing& keep_going) const;
  bool add_part(const Block& part, const std::function<bool(Count)>& may_start,
                const KeepGoing& keep_going, Tally& tally) const;
  std::optional<bool> judge_feasibility(const Ensemble& ensemble,
                                        const KeepGoing& keep_going) const;
  static std::array<double, 2> flow_settings(const Ensemble& ensemble);
  std::optional<double> flow_time(const Ensemble& ensemble, const KeepGoing& keep_going) const;

  PathModel model_;
  double start_loss_ = 0;  ///< The kernel's.
  mutable double lane_steps_ = 0;
  mutable std::optional<FlowTime> flow_time_;
  mutable std::optional<Ensemble> judged_;  ///< The latest that feasible() was asked about.
  mutable bool judged_feasible_ = false;
};

}  // namespace sgdphase
