#pragma once

#include <stdexcept>

namespace sgdphase {

/// Bad input: exit status 2. The message names the key or place, the cause and how to mend it.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace sgdphase
