#include <boost/algorithm/string/replace.hpp>
#include <fmt/compile.h>

#include <array>
#include <cmath>

#include "commands.hpp"
#include "sgdphase/grid/grid.hpp"
#include "sgdphase/store/result_reader.hpp"

namespace sgdphase {
namespace {

/// The shortest text that reads back as the same number. Whole numbers have no point or exponent.
void append_csv_number(std::string& text, double value) {
  std::array<char, 32> digits;
  text.append(digits.data(),
              fmt::format_to(digits.data(), FMT_COMPILE("{}"), value) - digits.data());
}

/// A word may be the name of a user's file, which no spreadsheet should split or evaluate.
std::string csv_word(std::string word) {
  if (word.find_first_of("=+-@\t\r") == 0) word = fmt::format("'{}", word);
  if (word.find_first_of(",\"\r\n") == word.npos) return word;
  return fmt::format("\"{}\"", boost::replace_all_copy(word, "\"", "\"\""));
}

/// Empty for what is not computed, except that `done` and the like say so with a 0.
void append_csv_field(std::string& text, double value, double blank) {
  if (std::isnan(value) || (value == blank && value < 0)) return;
  append_csv_number(text, value);
}

std::string csv_header(const ResultReader& results) {
  std::string text;
  for (const Axis& axis : results.axes()) text += csv_word(axis.name) + ',';
  for (const auto& variable : results.variables()) text += csv_word(variable.name) + ',';
  return text + "phase_name\n";
}

void append_csv_rows(std::string& text, const ResultReader& results, Count first, Count count) {
  const Shape& cells = results.cells();
  const auto& variables = results.variables();
  std::vector<std::vector<double>> columns;
  columns.reserve(variables.size());
  for (const auto& variable : variables)
    columns.push_back(results.read(variable.name, cells, first, count));
  const std::vector<double> phases = results.read("phase", cells, first, count);
  const std::map<int, std::string>& phase_names = results.variable("phase")->meanings;

  for (Count row = 0; row < count; ++row) {
    for (auto dimension = cells.dimensions().begin(); const Axis& axis : results.axes()) {
      const Count index = (dimension++)->index(first + row);
      if (axis.type == Axis::Type::word) {
        text += csv_word(axis.words[index]);
      } else {
        append_csv_number(text, axis.numbers[index]);
      }
      text += ',';
    }
    for (std::size_t k = 0; k < variables.size(); ++k) {
      append_csv_field(text, columns[k][row], variables[k].blank);
      text += ',';
    }
    text.append(phase_names.at(phases[row])) += '\n';
  }
}

int execute_export(const Invocation& invocation) {
  const ResultReader results(invocation.file);
  fmt::print(stderr, "{}", results.warning());
  std::string text = csv_header(results);
  for_each_batch(results.cells().size(), 2 * std::ssize(results.variables()),
                 [&](Count first, Count count) {
                   append_csv_rows(text, results, first, count);
                   std::fwrite(text.data(), 1, text.size(), stdout);
                   flush_output();
                   text.clear();
                 });
  return 0;
}

}  // namespace

const Command export_command{"export", Operand::result,
                             "Print one CSV row for each cell of a finished or partial sweep",
                             nullptr, execute_export};

}  // namespace sgdphase
