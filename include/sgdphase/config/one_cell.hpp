#pragma once

#include "sgdphase/config/spec.hpp"

namespace sgdphase {

/// For the commands that look at one cell. Throws an InputError that shows how to choose one, if an
/// axis within `scope` has several values.
void require_one_cell(const Spec& spec, Scope scope = scope::cell);

}  // namespace sgdphase
