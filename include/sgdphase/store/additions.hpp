#pragma once

#include "sgdphase/store/changes.hpp"

namespace sgdphase {

/// Copies what a user has added to a result into the file that replaces it: every attribute,
/// variable and group that `to` lacks. Numbers on an axis that has grown keep their places, as
/// reals, with NaN at the new ones.
void copy_additions(const hdf5::File& from, hdf5::File& to, const Changes& changes);

}  // namespace sgdphase
