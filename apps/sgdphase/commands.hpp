#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>

#include <filesystem>
#include <string_view>

namespace sgdphase {

/// A command's file and options, parsed.
struct Invocation {
  std::filesystem::path file;
  boost::program_options::variables_map options;
};

/// What a command reads. One that reads a sweep also takes every key as an option.
enum class Operand { sweep, result };

/// A sub-command. main() parses its options, answers --help and turns exceptions into statuses.
struct Command {
  std::string_view name;
  Operand operand;
  std::string_view purpose;
  void (*declare)(boost::program_options::options_description& options);  ///< May be null.
  int (*execute)(const Invocation& invocation);  ///< Returns the exit status.
};

// Each is defined in the file of its name, and listed in main.cpp.
extern const Command run_command;
extern const Command verify_command;
extern const Command plan_command;
extern const Command summary_command;
extern const Command export_command;
extern const Command trace_command;
extern const Command explain_command;

}  // namespace sgdphase
