#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "sgdphase/paths/tally.hpp"

namespace sgdphase {

enum class Outcome { converged, diverged, unconverged, stopped };

/// One path over time, from t = 0 to its end. Long paths are thinned to some thousand points.
struct Trace {
  Outcome outcome = Outcome::unconverged;
  Count steps = 0;
  std::vector<double> time;
  std::vector<double> loss;
  std::vector<double> distance;     ///< ‖w_t − w0‖
  std::vector<double> farthest;     ///< Its running maximum, between steps too.
  std::vector<double> to_endpoint;  ///< ‖w_t − w_end‖
};

/// Called many times a second during a run. Returning false abandons the run.
using KeepGoing = std::function<bool()>;

/// The paths of a model at one site.
class Simulator {
 public:
  virtual ~Simulator() = default;

  /// Paths `first` to `first + count − 1`; nothing if abandoned. Any split merges to the same bits.
  /// SIMD lanes idle while a run's last paths finish, so runs of hundreds of paths are cheapest.
  virtual std::optional<Tally> run(const Ensemble& ensemble, Count first, Count count,
                                   const KeepGoing& keep_going) const = 0;

  /// Replays one path exactly as run() does.
  virtual Trace trace(const Ensemble& ensemble, Count index) const = 0;

  /// False for SGD with an η so small that it cannot converge within its budget. Such an ensemble
  /// is not run.
  virtual bool feasible(const Ensemble& ensemble) const = 0;
};

/// The widest instruction set that was built and that this processor has, such as "avx2".
/// The environment variable SGDPHASE_ISA picks a narrower one.
std::string_view instruction_set();

}  // namespace sgdphase
