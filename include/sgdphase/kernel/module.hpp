#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sgdphase/kernel/lanes.hpp"
#include "sgdphase/problem/revisions.hpp"

// Code for different instruction sets must not share a library, where the linker would merge their
// inline functions. So each model's kernel is a module NAME.ISA.so, and only one is ever loaded.

#define SGDPHASE_EXPORT extern "C" [[gnu::visibility("default")]]

/// Every module exports this by including the header, and is loaded only if the program's agrees.
SGDPHASE_EXPORT [[gnu::used]] inline int sgdphase_revision() {
  return 1000 * sgdphase::interface_revision + sgdphase::numerics_revision;
}

namespace sgdphase {

/// A function of the module `kind` + `suffix`. A kind without a slash is looked for in
/// ../lib/sgdphase from the program. Throws InputError if there is no such module, or it was built
/// for another revision.
void* module_function(const std::string& kind, const std::string& suffix, const char* function);

/// The widest instruction set that was built and that this processor has, such as "avx2".
/// The environment variable SGDPHASE_ISA picks a narrower one.
std::string_view instruction_set();

std::string kernel_suffix();

/// Of all the files that a model may have, whatever this processor runs.
std::vector<std::string> module_suffixes();

/// Calls the module's `Kernel* sgdphase_kernel(const Arguments&...)`.
template <class... Arguments>
std::unique_ptr<Kernel> load_kernel(const std::string& kind, const Arguments&... arguments) {
  using Factory = Kernel* (*)(const Arguments&...);
  const auto make =
      reinterpret_cast<Factory>(module_function(kind, kernel_suffix(), "sgdphase_kernel"));
  return std::unique_ptr<Kernel>(make(arguments...));
}

}  // namespace sgdphase
