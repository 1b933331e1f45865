#pragma once

#include "sgdphase/ensemble/path_driver.hpp"

namespace sgdphase {

/// One independent estimate is made for every so many paths of an ensemble.
inline constexpr Count paths_per_replica = 125;

/// The length of a generation, in relaxation times. An exit of probability 1e-30 that takes one of
/// those then needs little more than one standard deviation of luck in each generation.
inline constexpr double generation_length = 0.02;

struct Replica {
  std::vector<double> probabilities;  ///< Of an exit, at each radius; unbiased.
  Count steps = 0;
};

/// One independent estimate by splitting; nothing if abandoned.
std::optional<Replica> split(PathDriver& driver, Count replica, const KeepGoing& keep_going);

}  // namespace sgdphase
