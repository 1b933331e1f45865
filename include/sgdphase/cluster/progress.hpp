#pragma once

#include <string>

#include "sgdphase/run/scheduler.hpp"

namespace sgdphase {

/// Such as "3.2 s", "14 min" or "2.5 h".
std::string duration_text(double seconds);

/// On standard error, a bar on a terminal and ever rarer plain lines in a log. With
/// SGDPHASE_PROGRESS=json, lines for a program on standard output instead.
class Progress {
 public:
  explicit Progress(Count cells);
  void update(const Scheduler& scheduler, double now);
  void clear() const;

 private:
  enum class Style { bar, log, json };

  double share_of_run(const Scheduler& scheduler, double now);

  Count cells_;
  Count resumed_cells_ = -1;
  Style style_;
  double due_;
  double reported_share_ = 0;
  double reported_at_ = 0;
};

}  // namespace sgdphase
