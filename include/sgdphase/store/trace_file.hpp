#pragma once

#include "sgdphase/run/replay.hpp"
#include "sgdphase/store/hdf5.hpp"

namespace sgdphase {

/// Adds the axes and variables of a trace to a new file.
void write_trace(hdf5::File& file, const Replay& cell);

}  // namespace sgdphase
