#pragma once

#include "sgdphase/ensemble/path_driver.hpp"
#include "sgdphase/ensemble/tally.hpp"

namespace sgdphase {

/// One independent estimate is made for every so many paths of an ensemble.
inline constexpr Count paths_per_replica = 125;

/// The length of a generation, in relaxation times. An exit of probability 1e-30 that takes one of
/// those then needs little more than one standard deviation of luck in each generation.
inline constexpr double generation_length = 0.02;

/// The gradient flow with which splitting looks ahead of an ensemble's paths.
Ensemble flow_ahead_of(const Ensemble& ensemble);

/// Adds the replicas that belong to paths `first` to `first + count − 1` to the tally. `flow`
/// drives flow_ahead_of(driver.ensemble()). False if abandoned.
bool split_paths(PathDriver& driver, PathDriver& flow, Count first, Count count,
                 const KeepGoing& keep_going, Tally& tally);

}  // namespace sgdphase
