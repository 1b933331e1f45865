#pragma once

#include <string>

#include "sgdphase/run/scheduler.hpp"

namespace sgdphase {

/// Such as "3.2 s", "14 min" or "2.5 h".
std::string duration_text(double seconds);

/// On standard error: a bar on a terminal, and ever rarer plain lines in a log.
class Progress {
 public:
  explicit Progress(Count cells);
  void update(const Scheduler& scheduler, double now);
  void clear() const;

 private:
  Count cells_;
  bool terminal_;
  double due_;
};

}  // namespace sgdphase
