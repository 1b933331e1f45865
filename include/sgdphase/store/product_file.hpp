#pragma once

#include <functional>
#include <string>

#include "sgdphase/config/spec.hpp"
#include "sgdphase/store/hdf5.hpp"

// What sweep results and traces have in common. `content` is "sweep" or "trace".

namespace sgdphase {

std::string program_version();

/// A digest of the numbers that a sweep read from other files: samples, labels and weights.
std::string data_hash(const Spec& spec);

/// What a file says about its own making, in its root attributes.
struct Provenance {
  std::string content;
  const Spec& spec;
  std::string instruction_sets;
};

[[noreturn]] void refuse_unwritable(const std::filesystem::path& output, const std::string& cause);

/// The file that an output's name stands for, through symbolic links. Throws InputError for a
/// folder or a device.
std::filesystem::path output_target(const std::filesystem::path& path);

/// Builds a file under a temporary name and then renames it, so that `path` never holds half a
/// file. `fill` adds the variables. Throws InputError if `path` cannot be written.
void create_product(const std::filesystem::path& path, const Provenance& provenance,
                    const std::function<void(hdf5::File&)>& fill);

/// Opens for reading. Throws InputError for a file that is missing, damaged, not ours, of another
/// content or of a newer format.
hdf5::File open_product(const std::filesystem::path& path, const std::string& content);

}  // namespace sgdphase
