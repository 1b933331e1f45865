#include <fmt/core.h>

#include <iostream>
#include <optional>
#include <vector>

#include "commands.hpp"
#include "sgdphase/cluster/signals.hpp"
#include "sgdphase/cluster/world.hpp"
#include "sgdphase/config/command_line.hpp"
#include "sgdphase/config/sweep_file.hpp"
#include "sgdphase/problem/input_error.hpp"
#include "sgdphase/store/product_file.hpp"

namespace sgdphase {
namespace {

namespace po = boost::program_options;

std::vector<Command> command_table() {
  return {
      // One row a command, in the order of --help.
      run_command,     plan_command,  summary_command, export_command,
      explain_command, trace_command, verify_command,
  };
}

std::string_view operand_name(const Command& command) {
  return command.operand == Operand::sweep ? "SWEEP.ini" : "OUT.h5";
}

void print_overview() {
  fmt::print(
      "Where does SGD provably converge, and where does it really?\n\n"
      "Usage: sgdphase COMMAND FILE [options]\n\n");
  for (const Command& command : command_table()) {
    fmt::print("  {:8} {:10} {}\n", command.name, operand_name(command), command.purpose);
  }
  fmt::print(
      "\nsgdphase COMMAND --help lists a command's options; sgdphase --version prints the "
      "version.\n"
      "Exit status: 0 finished, 2 bad input, 75 stopped early and resumable, 1 anything else.\n\n");
  std::cout << sweep_options();
}

int invoke_command(const Command& command, const std::vector<std::string>& arguments) {
  po::options_description visible("Options", 100);
  visible.add_options()("help,h", "Print this help");
  if (command.declare != nullptr) command.declare(visible);
  if (command.operand == Operand::sweep) visible.add(sweep_options());
  po::options_description all;
  all.add(visible).add_options()("operand", po::value<std::vector<std::string>>());

  const auto options =
      parse_arguments(arguments, all, po::positional_options_description().add("operand", -1));
  const auto usage = fmt::format("sgdphase {} {} [options]", command.name, operand_name(command));
  if (options.count("help") != 0) {
    if (world::is_root())
      std::cout << command.purpose << "\n\nUsage: " << usage << "\n\n" << visible;
    return 0;
  }
  if (options.count("operand") == 0) throw InputError("no file was given. Usage: " + usage);
  const auto& files = options["operand"].as<std::vector<std::string>>();
  if (files.size() > 1) {
    throw InputError(fmt::format("'{}' is one argument too many. Usage: {}", files[1], usage));
  }
  return command.execute({files[0], options});
}

int choose_command(const std::vector<std::string>& words) {
  if (words.empty()) throw InputError("no command was given; sgdphase --help lists them");
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print_overview();
    return 0;
  }
  if (words[0] == "--version") {
    fmt::print("sgdphase {}\n", program_version());
    return 0;
  }
  std::vector<std::string> names;
  for (const Command& command : command_table()) {
    if (command.name == words[0]) return invoke_command(command, {words.begin() + 1, words.end()});
    names.emplace_back(command.name);
  }
  throw InputError(excerpt(words[0]) + " is not a command; choose from " + joined(names));
}

}  // namespace
}  // namespace sgdphase

int main(int argc, char** argv) {
  using namespace sgdphase;
  // MPI outlasts the message: mpirun kills the other ranks as soon as one has failed.
  std::optional<world::Session> session;
  if (argc > 1 && argv[1] == run_command.name) {
    catch_stop_signals();
    session.emplace();
  }
  try {
    return choose_command({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    if (!session || world::is_root()) std::cerr << "sgdphase: " << error.what() << '\n';
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}
