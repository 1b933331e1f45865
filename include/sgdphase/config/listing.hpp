#pragma once

#include <optional>

#include "sgdphase/config/keys.hpp"

namespace sgdphase {

/// Reads a key's value, or its list of values, of which the draft then holds the first. Sets its
/// canonical text there, and returns its axis if it has several values. Throws InputError.
std::optional<Axis> read_listing(const Key& key, std::string_view text, Draft& draft);

}  // namespace sgdphase
