#pragma once

#include <stdexcept>

namespace sgdphase {

/// A promise between two parts of the program. It is checked in every build, so keep it out of
/// inner loops.
inline void expect(bool kept, const char* promise) {
  if (!kept) throw std::logic_error(promise);
}

}  // namespace sgdphase
