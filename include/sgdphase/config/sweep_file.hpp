#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>

#include <filesystem>
#include <istream>

#include "sgdphase/config/spec.hpp"

namespace sgdphase {

/// Every key as an option, such as --paths.count, with its meaning and default for --help.
boost::program_options::options_description sweep_options(
    const std::vector<Key>& keys = sweep_keys());

/// What the user's model in a sweep's model.kind declares; nothing for the built-in models.
ModelKeys declared_keys(const std::filesystem::path& file,
                        const boost::program_options::variables_map& command_line);

/// The sweep in `file`, with the keys given on the command line in place of the file's values.
/// Reads the tables that it names, and prints nothing. Throws InputError.
Spec read_sweep(const std::filesystem::path& file,
                const boost::program_options::variables_map& command_line = {});

/// The first half of read_sweep(): the keys in `text`, with no table read.
Spec parse_sweep(std::istream& text, const std::filesystem::path& file,
                 const boost::program_options::variables_map& command_line = {});

}  // namespace sgdphase
