#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sgdphase/ensemble/path_driver.hpp"
#include "sgdphase/ensemble/tally.hpp"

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

/// The paths of a model at one site.
class Simulator {
 public:
  /// `least_loss` is the loss below which rounding hides any further progress.
  explicit Simulator(std::unique_ptr<Kernel> kernel, double least_loss = 0);

  /// Paths `first` to `first + count − 1`; nothing if abandoned. Any split merges to the same bits.
  /// SIMD lanes idle while a run's last paths finish, so runs of hundreds of paths are cheapest.
  std::optional<Tally> run(const Ensemble& ensemble, Count first, Count count,
                           const KeepGoing& keep_going) const;

  /// Replays one path exactly as run() does.
  Trace trace(const Ensemble& ensemble, Count index) const;

  /// False for SGD with an η so small that it cannot converge within its budget. Such an ensemble
  /// is not run.
  bool feasible(const Ensemble& ensemble) const;

  const Kernel& kernel() const { return *kernel_; }

 private:
  PathDriver driver(const Ensemble& ensemble, PathDriver::Use use) const;
  bool count_paths(const Ensemble& ensemble, Count first, Count count, const KeepGoing& keep_going,
                   Tally& tally) const;

  std::unique_ptr<Kernel> kernel_;
  double least_loss_;
  double f0_ = 0;
};

}  // namespace sgdphase
