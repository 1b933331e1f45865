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
  Progress(const Scheduler& scheduler, Count cells);
  void update(double now);
  void clear() const;

 private:
  enum class Style { bar, log, json };

  double share_of_run(double now);

  const Scheduler& scheduler_;
  Count cells_;
  double resumed_share_;
  Style style_;
  double due_;
  double reported_share_ = 0;
  double reported_at_ = 0;
};

}  // namespace sgdphase
