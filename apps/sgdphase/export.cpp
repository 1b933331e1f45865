#include <boost/algorithm/string/replace.hpp>
#include <fmt/compile.h>

#include <array>
#include <bit>
#include <cmath>

#include "commands.hpp"
#include "sgdphase/grid/grid.hpp"
#include "sgdphase/numeric/hash.hpp"
#include "sgdphase/store/result_reader.hpp"

namespace sgdphase {
namespace {

/// Most columns repeat a few values, and copying a number's text is far quicker than finding it.
class CsvNumbers {
 public:
  /// The shortest text that reads back as the same number. Whole numbers have no point or exponent.
  std::string_view text(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    Entry& entry = recent_[hash_with(0, bits) % slots];
    char* const digits = entry.digits.data();
    if (entry.length == 0 || entry.bits != bits) {
      entry.bits = bits;
      entry.length = fmt::format_to(digits, FMT_COMPILE("{}"), value) - digits;
    }
    return {digits, entry.length};
  }

 private:
  struct Entry {
    std::uint64_t bits = 0;
    std::size_t length = 0;
    std::array<char, 32> digits{};
  };
  static constexpr std::size_t slots = 4096;

  std::vector<Entry> recent_{slots};
};

/// A word may be the name of a user's file, which no spreadsheet should split or evaluate.
std::string csv_word(std::string word) {
  if (word.find_first_of("=+-@\t\r") == 0) word = fmt::format("'{}", word);
  if (word.find_first_of(",\"\r\n") == word.npos) return word;
  return fmt::format("\"{}\"", boost::replace_all_copy(word, "\"", "\"\""));
}

/// What is not computed stays empty, except that `done` and the like say so with a 0.
bool is_empty_field(double value, double blank) {
  return std::isnan(value) || (value == blank && value < 0);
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

  CsvNumbers numbers;
  for (Count row = 0; row < count; ++row) {
    for (auto dimension = cells.dimensions().begin(); const Axis& axis : results.axes()) {
      const Count index = (dimension++)->index(first + row);
      if (axis.type == Axis::Type::word) {
        text += csv_word(axis.words[index]);
      } else {
        text += numbers.text(axis.numbers[index]);
      }
      text += ',';
    }
    for (std::size_t k = 0; k < variables.size(); ++k) {
      const double value = columns[k][row];
      if (!is_empty_field(value, variables[k].blank)) text += numbers.text(value);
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
