#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "sgdphase/kernel/lanes.hpp"

// Code for different instruction sets must not share a library, where the linker would merge their
// inline functions. So each model's kernel is a module NAME.ISA.so, and only one is ever loaded.

#define SGDPHASE_EXPORT extern "C" [[gnu::visibility("default")]]

namespace sgdphase {

/// A function of the module `kind` + `suffix`. A kind without a slash is looked for in
/// ../lib/sgdphase from the program. Throws InputError if there is no such module.
void* module_function(const std::string& kind, const std::string& suffix, const char* function);

/// The widest instruction set that was built and that this processor has, such as "avx2".
/// The environment variable SGDPHASE_ISA picks a narrower one.
std::string_view instruction_set();

std::string kernel_suffix();

/// Calls the module's `Kernel* sgdphase_kernel(const Arguments&...)`.
template <class... Arguments>
std::unique_ptr<Kernel> load_kernel(const std::string& kind, const Arguments&... arguments) {
  using Factory = Kernel* (*)(const Arguments&...);
  const auto make =
      reinterpret_cast<Factory>(module_function(kind, kernel_suffix(), "sgdphase_kernel"));
  return std::unique_ptr<Kernel>(make(arguments...));
}

}  // namespace sgdphase
