#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include <cmath>
#include <cstring>

#include "commands.hpp"
#include "sgdphase/cluster/progress.hpp"
#include "sgdphase/config/sweep_file.hpp"
#include "sgdphase/kernel/module.hpp"
#include "sgdphase/problem/input_error.hpp"
#include "sgdphase/run/pilot.hpp"
#include "sgdphase/store/result_file.hpp"

namespace sgdphase {
namespace {

constexpr double pilot_seconds = 4;

void declare_plan(boost::program_options::options_description& options) {
  using boost::program_options::value;
  auto add = options.add_options();
  add("output,o", value<std::string>()->value_name("OUT.h5"), "For the sbatch line; not written");
  add("cores-per-node", value<int>()->default_value(64), "Of your cluster, for the sbatch line");
}

template <class Value>
void print_axis(std::string_view name, const std::vector<Value>& values, std::string_view unit) {
  const auto list = [](auto first, auto last) {
    const std::vector<double> part(first, last);
    return fmt::format("{:.6g}", fmt::join(part, ", "));
  };
  const auto text = values.size() <= 24 ? list(values.begin(), values.end())
                                        : list(values.begin(), values.begin() + 6) + ", ..., " +
                                              list(values.end() - 3, values.end());
  fmt::print("{:6}{:7}  {}{}\n", name, values.size(), text, unit);
}

void print_grid(const Grid& grid) {
  const Axes& axes = grid.spec().grid;
  fmt::print("axis   values\n");
  print_axis("eta", axes.eta, axes.eta_unit == EtaUnit::sharpness ? "  (over the sharpness)" : "");
  print_axis("r", axes.r, axes.r_unit == RadiusUnit::gamma ? "  (times gamma)" : "");
  print_axis("N", axes.N, "");
  print_axis("gamma", axes.gamma, "");
  print_axis("depth", axes.depth, "");
  const PathSettings& paths = grid.spec().paths;
  fmt::print("\n{} cells: {} balls, and {} ensembles of {}{} paths\n", grid.cells(), grid.balls(),
             grid.ensembles(), paths.precision > 0 ? "up to " : "", paths.count);
}

/// The pilot's own peak, and what a run adds to it: MPI, buffers and the master's table of balls.
double bytes_per_rank(const Grid& grid) {
  constexpr double mpi_and_buffers = 30e6;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * usage.ru_maxrss + mpi_and_buffers +
         grid.balls() * sizeof(std::optional<Enclosure>);
}

std::string shell_word(const std::string& word) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) || std::strchr("-+.,/=:_", c); };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  return "'" + boost::replace_all_copy(word, "'", "'\\''") + "'";
}

/// Enough nodes to finish in about an hour, and time for twice the estimate.
std::string sbatch_line(const Invocation& invocation, const Spec& spec, double seconds, int cores) {
  const double nodes =
      std::clamp(std::ceil(seconds / 3600 / cores), 1.0, std::ceil(4096.0 / cores));
  const int minutes = std::min(10 + 2 * seconds / 60 / (nodes * cores), 24.0 * 60);
  const auto prefix = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  const auto job =
      prefix / "share/sgdphase/jobs" / (nodes > 1 ? "many-nodes.sbatch" : "one-node.sbatch");
  auto line = fmt::format("sbatch --nodes={} --time={}:{:02}:00 {} {}", nodes, minutes / 60,
                          minutes % 60, shell_word(job), shell_word(invocation.file));
  if (invocation.has("output")) line += " -o " + shell_word(invocation.output());
  for (const auto& [key, resolved] : spec.resolved) {
    if (invocation.options[key].empty() || invocation.options[key].defaulted()) continue;
    line += fmt::format(" --{} {}", key, shell_word(invocation.options[key].as<std::string>()));
  }
  return line;
}

int execute_plan(const Invocation& invocation) {
  const int cores = invocation.options["cores-per-node"].as<int>();
  if (cores < 1) throw InputError(fmt::format("--cores-per-node: {} is not at least 1", cores));
  const Spec spec = read_sweep(invocation.file, invocation.options);
  const auto model = make_model(spec.model, spec.data);
  const Grid grid = survey_alone(*model, spec);
  print_notes(spec.notes);
  print_grid(grid);
  std::fflush(stdout);

  const Pilot pilot = run_pilot(grid, *model, pilot_seconds);
  const double seconds = pilot.ball_seconds(grid) + pilot.ensemble_seconds(grid);
  fmt::print("Work       {} {:.3g} core-hours ({} on one core: {} of constants, {} of paths)\n",
             pilot.cut_short ? "at least" : "about", seconds / 3600, duration_text(seconds),
             duration_text(pilot.ball_seconds(grid)), duration_text(pilot.ensemble_seconds(grid)));
  fmt::print("           from a pilot of {} balls and {} ensembles, with {}\n", pilot.balls.size(),
             pilot.ensembles.size(), instruction_set());
  fmt::print("Memory     about {:.0f} MB a rank\n", bytes_per_rank(grid) / 1e6);
  fmt::print("File size  {:.1f} MB\n", ResultFile::bytes_needed(grid, spec.paths) / 1e6);
  fmt::print("\nWith {} cores a node:\n{}\n", cores, sbatch_line(invocation, spec, seconds, cores));
  return 0;
}

}  // namespace

const Command plan_command{"plan", Operand::sweep,
                           "Check a sweep, and estimate its time, memory and file size",
                           declare_plan, execute_plan};

}  // namespace sgdphase
