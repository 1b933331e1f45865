#pragma once

#include "sgdphase/config/keys.hpp"

namespace sgdphase {

/// Completes draft.data once any table is read: fills in defaults, draws any table, standardises,
/// and makes β* and the labels agree. Throws InputError.
void complete_data(Draft& draft);

}  // namespace sgdphase
