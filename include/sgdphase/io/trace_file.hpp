#pragma once

#include "sgdphase/io/hdf5.hpp"
#include "sgdphase/sweep/replay.hpp"

namespace sgdphase {

/// Adds the axes and variables of a trace to a new file.
void write_trace(hdf5::File& file, const Replay& cell);

}  // namespace sgdphase
