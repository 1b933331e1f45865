#include <fmt/core.h>

#include "commands.hpp"
#include "sgdphase/cluster/dispatch.hpp"
#include "sgdphase/cluster/progress.hpp"
#include "sgdphase/cluster/signals.hpp"
#include "sgdphase/cluster/survey.hpp"
#include "sgdphase/cluster/world.hpp"
#include "sgdphase/config/sweep_file.hpp"
#include "sgdphase/config/time_limit.hpp"
#include "sgdphase/kernel/module.hpp"
#include "sgdphase/numeric/stopwatch.hpp"
#include "sgdphase/problem/input_error.hpp"
#include "sgdphase/store/conclude.hpp"
#include "sgdphase/store/output_lock.hpp"
#include "sgdphase/store/resume.hpp"

namespace sgdphase {
namespace {

constexpr int stopped_early = 75;

struct RunOptions {
  std::filesystem::path output;
  double time_limit = infinity;
  bool overwrite = false;
  bool lock = true;
};

void declare_run(boost::program_options::options_description& options) {
  using boost::program_options::value;
  auto add = options.add_options();
  add("output,o", value<std::string>()->value_name("OUT.h5"),
      "The result file (required). If it exists, it is resumed or extended");
  add("time-limit", value<std::string>()->value_name("TIME"),
      "Stop with status 75 after this long: 90 (seconds), 15m, 2h or 1:30:00");
  add("overwrite", "Discard what the result file holds");
  add("no-lock", "Run on a file system without locks, unguarded against a second writer");
}

RunOptions run_options(const Invocation& invocation) {
  return {.output = invocation.output(),
          .time_limit = invocation.read("time-limit", parse_time_limit).value_or(infinity),
          .overwrite = invocation.has("overwrite"),
          .lock = !invocation.has("no-lock")};
}

void refuse_output_over_input(const std::filesystem::path& output,
                              const std::filesystem::path& sweep, const Spec& spec) {
  for (const std::string& input :
       {sweep.string(), spec.resolved.at("data.file"), spec.resolved.at("model.weights")}) {
    if (std::error_code missing; equivalent(output, input, missing)) {
      throw InputError(fmt::format("--output: {} is an input of this sweep", output.string()));
    }
  }
}

void announce_run(const Grid& grid, const ResumeState& stored) {
  print_notes(grid.spec().notes);
  const Count done = std::ranges::count(stored.done, true) * grid.radii;
  fmt::print(stderr, "{} cells{}, on {} rank{}\n", grid.cells(),
             done > 0 ? fmt::format(", {} of them already done", done) : "", world::size(),
             world::size() > 1 ? "s" : "");
}

void print_warnings(const Warnings& warnings) {
  if (warnings.skipped > 0) {
    fmt::print(
        stderr,
        "Note: in {} ensembles grid.eta is too small for SGD to converge within its budget. They "
        "are not run, and show as not_simulated unless guaranteed; paths.budget raises the "
        "budget\n",
        warnings.skipped);
  }
  if (warnings.violations > 0) {
    fmt::print(stderr,
               "Warning: in {} cells the paths contradict a proved bound (violation). That is a "
               "bug; please report it.\n",
               warnings.violations);
  }
  if (warnings.step_matters > 0) {
    fmt::print(stderr, "Warning: in {} cells the step matters (step_matters); lower paths.step.\n",
               warnings.step_matters);
  }
  if (warnings.unreliable_rare > 0) {
    fmt::print(
        stderr,
        "Warning: in {} cells exit_rare is unreliable (exit_rare_reliable); raise paths.count.\n",
        warnings.unreliable_rare);
  }
}

void finish_run(const Grid& grid, const std::filesystem::path& output, const RunSummary& summary,
                const Stopwatch& time) {
  const PathSettings& settings = grid.spec().paths;
  auto file = hdf5::File::open_shared(output, MPI_COMM_SELF);
  ResultFile results(file, settings);
  const Warnings warnings = conclude(results, settings);
  file.flush();
  print_warnings(warnings);
  if (summary.finished) {
    // A network file system may fail a write only when the file is closed.
    if (warnings.missing > 0) {
      throw std::runtime_error(fmt::format(
          "{}: {} cells did not reach the disk, which may be full; the same command resumes",
          output.string(), warnings.missing));
    }
    std::filesystem::remove(backup_path(output));
    fmt::print(stderr, "Finished {} in {}, {:.1f}% of it computing\n", output.string(),
               duration_text(time.seconds()),
               100 * summary.computing_seconds / (time.seconds() * world::size()));
  } else {
    fmt::print(stderr, "Stopped with {} of {} cells in {}; the same command resumes\n",
               grid.cells() - warnings.missing, grid.cells(), output.string());
    if (const auto backup = backup_path(output); exists(backup)) {
      fmt::print(stderr, "Until it finishes, {} holds the earlier results\n", backup.string());
    }
  }
}

int execute_run(const Invocation& invocation) {
  const Stopwatch time;
  world::refuse_separate_copies();
  const RunOptions options = run_options(invocation);
  const bool master = world::rank() == 0;

  Spec spec;
  std::unique_ptr<Model> model;
  std::string_view isa;
  std::optional<OutputLock> lock;
  world::together([&] {
    spec = read_sweep(invocation.file, invocation.options);
    refuse_output_over_input(options.output, invocation.file, spec);
    model = make_model(spec.model, spec.data);
    isa = instruction_set();
    if (master && (options.lock || writing_needs_locks(options.output)))
      lock.emplace(options.output);
  });
  const std::optional<Grid> grid = survey_together(*model, spec);
  if (!grid) {
    if (master) fmt::print(stderr, "Stopped before any work; the same command starts again\n");
    return stopped_early;
  }

  const auto sets = world::gather(isa);
  ResumeState stored;
  world::together([&] {
    if (!master) return;
    stored = prepare_result(options.output, *grid, {sets.begin(), sets.end()}, options.overwrite);
    announce_run(*grid, stored);
  });
  const RunSummary summary = dispatch(*grid, *model, options.output, std::move(stored),
                                      options.time_limit - time.seconds());
  world::together([&] {
    if (master) finish_run(*grid, options.output, summary, time);
  });
  return world::any(summary.finished) ? 0 : stopped_early;
}

}  // namespace

const Command run_command{"run", Operand::sweep,
                          "Run, resume or extend a sweep, alone or under mpirun", declare_run,
                          execute_run};

}  // namespace sgdphase
