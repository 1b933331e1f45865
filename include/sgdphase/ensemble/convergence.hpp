#pragma once

#include "sgdphase/ensemble/path.hpp"

namespace sgdphase {

/// The losses that mark out a path's approach to a minimiser.
struct LossLevels {
  double start = 0;
  double scale = 0;       ///< f(w0), with the constant that the kernel leaves out.
  double target = 0;      ///< The tolerance; negative if no weights reach it.
  double resolution = 0;  ///< Below this, rounding hides any progress.
};

/// Tells convergence from a passing dip of f at a minimiser that repels.
///
/// Near a minimiser log f is a random walk. Without drift it falls by k times its greatest rise
/// with probability about e^(−k), and with an upward drift more rarely still. So a path that has
/// reached the tolerance has converged once its fall is 9 times its greatest rise, which is usually
/// at once. Otherwise it goes on. Since the dynamics there are homogeneous in the error, a path
/// that nears rounding is moved back to an earlier point, and only its depth is remembered.
///
/// Where the stepper has taken most of the noise out of log f, the same test on what is left shows
/// the drift's sign much sooner. The path must then also be too deep to come back.
class ConvergenceTest {
 public:
  enum class Verdict { converged, going, needs_weights };

  explicit ConvergenceTest(const LossLevels& levels);

  /// The rise and fall count from here down.
  double near_loss() const { return near_; }

  /// Looks at a paused path, but not at its weights.
  Verdict review(Path& path) const;
  /// After `needs_weights`: remembers them, or replaces them.
  void use_anchor(Path& path) const;
  /// Narrows the criteria to where the next review is due.
  void set_criteria(Path& path) const;

  /// Whether the true loss is within the tolerance now.
  bool within_tolerance(const Path& path) const;
  /// For a path that has stopped making progress: whether it has done so within a loose tolerance,
  /// at a minimum above 0, where no further fall can be asked of it.
  bool holds_at_floor(const Path& path) const;

 private:
  double accepted_loss(const Path& path) const;
  bool trend_converges(Path& path) const;
  double lowest_loss(const Path& path) const;
  bool may_anchor(const Path& path) const;

  LossLevels levels_;
  double near_;
  double anchor_level_;  ///< 0 if rounding leaves no room for an anchor.
};

}  // namespace sgdphase
