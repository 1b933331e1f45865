#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "commands.hpp"
#include "sgdphase/config/one_cell.hpp"
#include "sgdphase/config/text.hpp"
#include "sgdphase/store/result_reader.hpp"

namespace sgdphase {
namespace {

using ResultAxis = ResultReader::Axis;

char phase_symbol(int phase) { return std::string_view("?#+o.>-~=").at(phase + 1); }

/// The number of cells with each value of a flag.
std::map<int, Count> count_flags(const ResultReader& results, std::string_view name) {
  std::map<int, Count> counts;
  for_each_batch(results.cells(), 16, [&](Count first, Count count) {
    for (const double value : results.read(*results.field(name), first, count)) ++counts[value];
  });
  return counts;
}

void print_verdict_counts(const ResultReader& results) {
  constexpr auto row = "{:<22}{:>10}{:>10}{:>10}\n";
  fmt::print("\n");
  fmt::print(row, "Cells by verdict", "holds", "fails", "undecided");
  for (const char* const name : {"condition3", "condition4", "condition5", "theorem4"}) {
    auto counts = count_flags(results, name);
    const auto with = [&](Truth truth) { return counts[static_cast<int>(truth)]; };
    fmt::print(row, fmt::format("  {}", name), with(Truth::holds), with(Truth::fails),
               with(Truth::undecided));
  }
  fmt::print("{:<22}{:>10}\n", "  theorem4_paper", count_flags(results, "theorem4_paper")[1]);
}

void print_phase_counts(const ResultReader& results) {
  fmt::print("\nCells by phase\n");
  auto counts = count_flags(results, "phase");
  for (const auto& [phase, name] : meanings_of(results.field("phase")->encoding)) {
    if (counts[phase] == 0) continue;
    fmt::print("  {} {:<18}{:>10}{:>9.1f}%\n", phase_symbol(phase), name, counts[phase],
               100.0 * counts[phase] / results.cells());
  }
  fmt::print("\nViolations of a proved bound: {}\n", count_flags(results, "violation")[1]);
  if (results.field("step_matters") != nullptr) {
    fmt::print("Cells where the step matters: {}\n", count_flags(results, "step_matters")[1]);
  }
}

/// At most `most` evenly spread positions on the axis, with both ends.
std::vector<Count> spread_positions(const ResultAxis& axis, Count most) {
  const Count size = std::ssize(axis.values);
  std::vector<Count> positions(std::min(size, most));
  for (Count k = 1; k < std::ssize(positions); ++k) {
    positions[k] = k * (size - 1) / (std::ssize(positions) - 1);
  }
  return positions;
}

/// The cells from `corner` on, with x across and y upwards.
void print_phase_panel(const ResultReader& results, const ResultAxis& x, const ResultAxis& y,
                       Count corner) {
  constexpr Count most_columns = 64;
  const std::vector<Count> columns = spread_positions(x, most_columns);
  const Count repeat = std::min<Count>(most_columns / columns.size(), 3);
  const std::vector<Count> rows = spread_positions(y, 16);
  const Field& phase = *results.field("phase");
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
    std::string line;
    for (const Count column : columns) {
      const Count cell = corner + *row * y.stride + column * x.stride;
      line.append(repeat, phase_symbol(results.read(phase, cell, 1)[0]));
    }
    fmt::print("{:>5} {:>8.3g} |{}\n", row == rows.rbegin() ? y.name : "", y.values[*row], line);
  }
  fmt::print("{:15} {} from {:.3g} to {:.3g}\n", "", x.name, x.values.front(), x.values.back());
}

/// Two axes make a map and a third makes panels. The others stay at their middle values.
void print_phase_map(const ResultReader& results) {
  std::vector<ResultAxis> axes;
  for (const char* const name : {"eta", "N", "depth", "r", "gamma"}) {
    axes.push_back(*std::ranges::find(results.axes(), name, &ResultAxis::name));
  }
  std::stable_partition(axes.begin(), axes.end(),
                        [](const ResultAxis& a) { return a.values.size() > 1; });
  for (const Count panel : spread_positions(axes[2], 5)) {
    Count corner = 0;
    std::vector<std::string> fixed;
    for (const ResultAxis& axis : std::span(axes).subspan(2)) {
      const Count at = &axis == &axes[2] ? panel : std::ssize(axis.values) / 2;
      corner += at * axis.stride;
      fixed.push_back(fmt::format("{} = {:.4g}", axis.name, axis.values[at]));
    }
    fmt::print("\nPhase at {}\n", joined(fixed));
    print_phase_panel(results, axes[0], axes[1], corner);
  }
}

int execute_summary(const Invocation& invocation) {
  const ResultReader results(invocation.file);
  fmt::print(stderr, "{}", results.warning());
  const Count done = count_flags(results, "done")[1];
  const Count permille = 1000 * done / results.cells();  // Rounded down: 100% means finished.
  fmt::print("{}: {} of {} cells done ({}%)\n", invocation.file.string(), done, results.cells(),
             permille / 10.0);
  for (const ResultAxis& axis : results.axes()) {
    fmt::print("  {:<6} {}\n", axis.name, axis_in_brief(axis.values));
  }
  print_verdict_counts(results);
  print_phase_counts(results);
  print_phase_map(results);
  return 0;
}

}  // namespace

const Command summary_command{"summary", Operand::result,
                              "Show progress, cells by verdict and phase, and a phase map", nullptr,
                              execute_summary};

}  // namespace sgdphase
