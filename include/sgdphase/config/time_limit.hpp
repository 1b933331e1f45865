#pragma once

#include <string>

namespace sgdphase {

/// Seconds, from "90", "90s", "15m", "2h", "1d" or "[days-]hours:minutes:seconds". Throws
/// InputError.
double parse_time_limit(const std::string& text);

}  // namespace sgdphase
