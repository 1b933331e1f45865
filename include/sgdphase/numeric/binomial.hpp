#pragma once

#include "sgdphase/numeric/basics.hpp"

namespace sgdphase {

/// Clopper–Pearson limits, each of which is wrong with probability at most risk / 2.
Interval binomial_limits(Count successes, Count trials, double risk);

/// The t for which |T| > t has probability `risk` under Student's law.
double student_quantile(double degrees_of_freedom, double risk);

/// The value that χ² stays below with this probability.
double chi_square_quantile(double degrees_of_freedom, double probability);

}  // namespace sgdphase
