#pragma once

#include <cstdint>

#include "sgdphase/theory/constants.hpp"

namespace sgdphase {

enum class Truth : std::int8_t { undecided = -1, fails = 0, holds = 1 };

/// The true value lies in [lower, upper]; `paper` is what the paper's lemmas give.
struct Enclosed {
  double lower = not_a_number;
  double upper = not_a_number;
  double paper = not_a_number;
};

/// Theorem 4 on one cell.
struct Verdict {
  Enclosed theta;
  Enclosed p;
  double p_sharp = 1;
  Truth condition3 = Truth::undecided;
  Truth condition4 = Truth::undecided;
  Truth condition5 = Truth::undecided;
  Truth theorem4 = Truth::undecided;
  bool theorem4_paper = false;
};

Verdict judge(const Enclosure& ball, double f0, double r, double eta);

/// The supremum of the η that satisfy (3), (4) and (5); 0 if none does.
Enclosed largest_eta(const Enclosure& ball, double f0, double r);

}  // namespace sgdphase
