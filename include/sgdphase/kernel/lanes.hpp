#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sgdphase/kernel/dynamics.hpp"
#include "sgdphase/numeric/basics.hpp"

// The boundary between the kernels, which are compiled once for each instruction set and only take
// steps, and the code that decides what a path's end means, which is compiled once.

namespace sgdphase {

/// The limits within which a path keeps stepping.
template <class T>
struct StopCriteria {
  T least_loss = 0.0;
  T most_farthest = infinity;
  T most_stall = infinity;  ///< Of clock − record_clock.
  T most_clock = infinity;
  T most_steps = infinity;
};

/// Everything but the weights that a path's future depends on. Only T's, so that it can be copied
/// in and out of a lane as an array.
template <class T>
struct PathState {
  T id = 0.0;     ///< Names its random stream.
  T looks = 0.0;  ///< Its position along that stream.
  T steps = 0.0;
  T time = 0.0;
  T loss = 0.0;
  T distance = 0.0;          ///< ‖w − w0‖
  T farthest = 0.0;          ///< Its running maximum.
  T clock = 0.0;             ///< Time in units of the local relaxation time.
  T record_loss = infinity;  ///< The loss when it last halved its record,
  T record_clock = 0.0;      ///< and the clock then.
  T variance_rate = 0.0;     ///< Of the distance, at the latest point.
  T unwatched = 0.0;         ///< The time from that point to the weights.
  T interval = 0.0;          ///< The latest stage's length.
  T learned = 0.0;           ///< What the stepper has measured of the local curvature.
  StopCriteria<T> stop;
};

struct Path {
  PathState<double> state;
  std::vector<double> weights;  ///< In the kernel's own layout, which keeps distances.
};

/// How to step.
struct Stepping {
  Dynamics dynamics = Dynamics::sde;
  Scheme scheme = Scheme::trapezoid;
  double eta = 0;
  double refinement = 1;  ///< Multiplies the step.
  double target_loss = 0;
  std::uint64_t key = 0;
  /// Each two stages share out the noise of one stage of the same path without this flag.
  bool halved_noise = false;
  bool single_steps = false;  ///< Look at the path after every step.
  /// The most that the error may decay in a stage, in e-foldings.
  double most_decay = infinity;
};

/// Some paths that step together.
class Lanes {
 public:
  virtual ~Lanes() = default;
  virtual int size() const = 0;
  virtual const std::vector<double>& start() const = 0;  ///< w0, as in Path.
  virtual void put(int lane, const Path& path) = 0;
  virtual PathState<double> state(int lane) const = 0;
  virtual void get(int lane, Path& path) const = 0;
  /// Steps until some paths are outside their fences and returns their lanes as bits, or returns 0
  /// after about a millisecond.
  virtual std::uint32_t advance() = 0;
};

/// A model's kernel at one site.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual std::unique_ptr<Lanes> lanes(const Stepping& stepping) const = 0;
};

}  // namespace sgdphase
