#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/positional_options.hpp>
#include <boost/program_options/variables_map.hpp>

#include <string>
#include <vector>

namespace sgdphase {

/// Parses the words after a command's name. Options cannot be abbreviated, and a value may start
/// with a minus sign. Throws InputError, which for an unknown option names the nearest known one.
/// Required options are not enforced, so that --help works alone.
boost::program_options::variables_map parse_arguments(
    const std::vector<std::string>& arguments,
    const boost::program_options::options_description& options,
    const boost::program_options::positional_options_description& positional);

}  // namespace sgdphase
