#include <fmt/core.h>

#include <numeric>

#include "commands.hpp"
#include "sgdphase/io/product_file.hpp"
#include "sgdphase/io/sweep_file.hpp"
#include "sgdphase/io/trace_file.hpp"
#include "sgdphase/sweep/limits.hpp"
#include "sgdphase/sweep/one_cell.hpp"
#include "sgdphase/sweep/text.hpp"
#include "sgdphase/sweep/values.hpp"

namespace sgdphase {
namespace {

constexpr Count traced_by_default = 1000;
constexpr Count most_traced = 10'000;

void declare_trace(boost::program_options::options_description& options) {
  using boost::program_options::value;
  auto add = options.add_options();
  add("output,o", value<std::string>()->value_name("OUT.h5"), "The trace file (required)");
  add("select", value<std::string>()->value_name("LIST"),
      "Indices of the paths, from 0, such as 7 or 0..19. Default: the sweep's first 1000");
  add("epsilon", value<std::string>()->value_name("EPSILON"),
      "The distance in the tail bound (7). Default: a tenth of the way to the limit");
  add("overwrite", "Replace the trace of another cell");
}

std::vector<double> selected_paths(const Invocation& invocation, const PathSettings& settings) {
  if (invocation.options.count("select") == 0) {
    if (settings.count == 0) throw InputError("paths.count is 0, so there is no path to trace");
    std::vector<double> indices(std::min(settings.count, traced_by_default));
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
  }
  return at_place("--select", [&] {
    std::vector<double> indices = read_reals(invocation.options["select"].as<std::string>());
    if (indices.size() > most_traced) {
      throw InputError(fmt::format("more than the limit of {} paths", most_traced));
    }
    for (const double index : indices) read_whole(fmt::format("{}", index), 0, most_paths);
    std::ranges::sort(indices);
    indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
    return indices;
  });
}

double chosen_epsilon(const Invocation& invocation) {
  if (invocation.options.count("epsilon") == 0) return 0;
  return at_place("--epsilon", [&] {
    const double epsilon = read_real(invocation.options["epsilon"].as<std::string>());
    if (epsilon <= 0) throw InputError(fmt::format("{} is not above 0", epsilon));
    return epsilon;
  });
}

/// Only a trace is ever replaced, and unasked only that of the same cell.
void refuse_loss_of_file(const std::filesystem::path& output, const Spec& spec, bool overwrite) {
  if (!exists(output_target(output))) return;
  const std::string stored = at_place("--output: only a trace is replaced",
                                      [&] { return open_product(output, "trace").text("sweep"); });
  if (overwrite || stored == sweep_text(spec)) return;
  throw InputError(
      fmt::format("--output: {} holds the trace of another sweep or cell; --overwrite "
                  "replaces it",
                  output.string()));
}

int execute_trace(const Invocation& invocation) {
  if (invocation.options.count("output") == 0) {
    throw InputError("--output: name the trace file, as in -o OUT.h5");
  }
  const std::filesystem::path output = invocation.options["output"].as<std::string>();
  const Spec spec = read_sweep(invocation.file, invocation.options);
  require_one_cell(spec.grid);
  const std::vector<double> indices = selected_paths(invocation, spec.paths);
  const double epsilon = chosen_epsilon(invocation);
  refuse_loss_of_file(output, spec, invocation.options.count("overwrite") != 0);

  const auto model = make_model(spec.model, spec.data);
  const Grid grid(spec, {survey(*model, spec, 0)});
  if (!grid.feasible(0)) {
    throw InputError(
        "grid.eta is too small for SGD to converge within its budget, so the sweep has no paths "
        "here. paths.budget raises the budget");
  }
  create_product(output, {"trace", spec, std::string(instruction_set())}, [&](hdf5::File& file) {
    for (const std::string& note : spec.notes) fmt::print(stderr, "Note: {}\n", note);
    write_trace(file, replay(*model, grid, indices, epsilon));
  });
  fmt::print(stderr, "Traced {} of {} paths into {}\n", indices.size(), spec.paths.count,
             output.string());
  return 0;
}

}  // namespace

const Command trace_command{"trace", Operand::sweep, "Replay the paths of one cell over time",
                            declare_trace, execute_trace};

}  // namespace sgdphase
