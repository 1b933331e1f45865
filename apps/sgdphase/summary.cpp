#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "cautions.hpp"
#include "commands.hpp"
#include "sgdphase/config/text.hpp"
#include "sgdphase/store/result_reader.hpp"
#include "sgdphase/theory/verdict.hpp"

namespace sgdphase {
namespace {

char phase_symbol(int phase) {
  constexpr std::string_view symbols = "?#+o.>-~=";
  return phase + 1 < std::ssize(symbols) ? symbols.at(phase + 1) : '*';
}

void print_verdict_counts(const ResultReader& results) {
  constexpr auto row = "{:<22}{:>10}{:>10}{:>10}\n";
  fmt::print("\n");
  fmt::print(row, "Cells by verdict", "holds", "fails", "undecided");
  for (const char* const name : {"condition3", "condition4", "condition5", "theorem4"}) {
    auto counts = results.count_cells(name);
    const auto with = [&](Truth truth) { return counts[static_cast<int>(truth)]; };
    fmt::print(row, fmt::format("  {}", name), with(Truth::holds), with(Truth::fails),
               with(Truth::undecided));
  }
  fmt::print("{:<22}{:>10}\n", "  theorem4_paper", results.count_cells("theorem4_paper")[1]);
}

void print_phase_counts(const ResultReader& results) {
  fmt::print("\nCells by phase\n");
  auto counts = results.count_cells("phase");
  for (const auto& [phase, name] : results.variable("phase")->meanings) {
    if (counts[phase] == 0) continue;
    fmt::print("  {} {:<18}{:>10}{:>9.1f}%\n", phase_symbol(phase), name, counts[phase],
               100.0 * counts[phase] / results.cells().size());
  }
  fmt::print("\nViolations of a proved bound: {}\n", results.count_cells("violation")[1]);
  if (results.variable("n_open") != nullptr) {
    fmt::print("Cells with open paths: {}\n", results.count_positive("n_open", results.cells()));
  }
  if (results.variable("step_matters") != nullptr) {
    fmt::print("Cells where the step matters: {}\n", results.count_cells("step_matters")[1]);
  }
}

/// At most `most` evenly spread positions on the axis, with both ends.
std::vector<Count> spread_positions(const Axis& axis, Count most) {
  const Count size = axis.size();
  std::vector<Count> positions(std::min(size, most));
  for (Count k = 1; k < std::ssize(positions); ++k) {
    positions[k] = k * (size - 1) / (std::ssize(positions) - 1);
  }
  return positions;
}

std::string short_label(const Axis& axis, Count index, int digits) {
  if (axis.type == Axis::Type::word || std::isinf(axis.numbers[index])) return axis.label(index);
  const double x = axis.numbers[index];
  return x == std::floor(x) && x < 1e8 ? axis.label(index) : fmt::format("{:.{}g}", x, digits);
}

/// The cells from `corner` on, with x across and y upwards.
void print_phase_panel(const ResultReader& results, const Axis& x, const Axis& y, Count corner) {
  constexpr Count max_columns = 64;
  const std::vector<Count> columns = spread_positions(x, max_columns);
  const Count repeat = std::min<Count>(max_columns / columns.size(), 3);
  const std::vector<Count> rows = spread_positions(y, 16);
  const Shape& cells = results.cells();
  const std::size_t margin = std::max<std::size_t>(5, y.name.size());
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
    std::string line;
    for (const Count column : columns) {
      const Count cell =
          corner + *row * cells.find(y.name)->stride + column * cells.find(x.name)->stride;
      line.append(repeat, phase_symbol(results.read("phase", cells, cell, 1)[0]));
    }
    fmt::print("{:>{}} {:>8} |{}\n", row == rows.rbegin() ? y.name : "", margin,
               short_label(y, *row, 3), line);
  }
  fmt::print("{:{}} {} from {} to {}\n", "", margin + 10, x.name, short_label(x, 0, 3),
             short_label(x, x.size() - 1, 3));
}

/// Two axes make a map and a third makes panels. The others stay at their middle values.
void print_phase_map(const ResultReader& results) {
  constexpr std::array<std::string_view, 5> preferred{"eta", "N", "depth", "r", "gamma"};
  std::vector<Axis> axes = results.axes();
  std::ranges::stable_sort(axes, {}, [&](const Axis& axis) {
    return std::pair(axis.size() == 1, std::ranges::find(preferred, axis.name));
  });
  const std::vector<Count> panels = spread_positions(axes.at(2), 5);
  for (const Count panel : panels) {
    Count corner = 0;
    std::vector<std::string> fixed;
    for (const Axis& axis : std::span(axes).subspan(2)) {
      const Count at = &axis == &axes[2] ? panel : axis.size() / 2;
      corner += at * results.cells().find(axis.name)->stride;
      fixed.push_back(fmt::format("{} = {}", axis.name, short_label(axis, at, 4)));
    }
    fmt::print("\nPhase at {}\n", joined(fixed));
    print_phase_panel(results, axes[0], axes[1], corner);
  }
  if (const Count all = results.cells().size() / axes[0].size() / axes[1].size();
      all > std::ssize(panels)) {
    fmt::print(
        "\nThese are {} of {} panels; the others are left out. sgdphase-plot draws any of them.\n",
        panels.size(), all);
  }
}

int execute_summary(const Invocation& invocation) {
  const ResultReader results(invocation.file);
  fmt::print(stderr, "{}", results.warning());
  const Count done = results.count_positive("done", results.cells());
  const Count cells = results.cells().size();
  const Count permille = 1000 * done / cells;  // Rounded down: 100% means finished.
  fmt::print("{}: {} of {} cells done ({}%)\n", invocation.file.string(), done, cells,
             permille / 10.0);
  std::size_t width = 6;
  for (const Axis& axis : results.axes()) width = std::max(width, axis.name.size());
  for (const Axis& axis : results.axes())
    fmt::print("  {:<{}} {}\n", axis.name, width, axis.in_brief());
  print_verdict_counts(results);
  print_phase_counts(results);
  for (const std::string& line : cautions(results)) fmt::print("{}\n", line);
  print_phase_map(results);
  return 0;
}

}  // namespace

const Command summary_command{"summary", Operand::result,
                              "Show progress, cells by verdict and phase, and a phase map", nullptr,
                              execute_summary};

}  // namespace sgdphase
