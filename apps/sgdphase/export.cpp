#include <fmt/compile.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <system_error>

#include "commands.hpp"
#include "sgdphase/store/result_reader.hpp"

namespace sgdphase {
namespace {

/// The shortest text that reads back as the same number. Whole numbers have no point or exponent.
void append_csv_number(std::string& text, double value) {
  std::array<char, 32> digits;
  text.append(digits.data(),
              fmt::format_to(digits.data(), FMT_COMPILE("{}"), value) - digits.data());
}

/// Empty for what is not computed, except that `done` says so with a 0.
void append_csv_field(std::string& text, double value, const Encoding& encoding) {
  if (std::isnan(value) || (value == encoding.blank && value < 0)) return;
  append_csv_number(text, value);
}

std::string csv_header(const ResultReader& results) {
  std::string text;
  for (const auto& axis : results.axes()) text += axis.name + ',';
  for (const Field* field : results.fields()) text.append(field->name) += ',';
  return text + "phase_name\n";
}

void append_csv_rows(std::string& text, const ResultReader& results, Count first, Count count) {
  const std::vector<const Field*> fields = results.fields();
  std::vector<std::vector<double>> columns;
  columns.reserve(fields.size());
  for (const Field* field : fields) columns.push_back(results.read(*field, first, count));
  const Field& phase = *results.field("phase");
  const std::vector<double> phases = results.read(phase, first, count);
  const std::map<int, std::string> phase_names = meanings_of(phase.encoding);

  for (Count row = 0; row < count; ++row) {
    for (const auto& axis : results.axes()) {
      append_csv_number(text, axis.values[axis.position(first + row)]);
      text += ',';
    }
    for (std::size_t k = 0; k < fields.size(); ++k) {
      append_csv_field(text, columns[k][row], fields[k]->encoding);
      text += ',';
    }
    text.append(phase_names.at(phases[row])) += '\n';
  }
}

int execute_export(const Invocation& invocation) {
  const ResultReader results(invocation.file);
  fmt::print(stderr, "{}", results.warning());
  std::string text = csv_header(results);
  for_each_batch(results.cells(), 2 * std::ssize(results.fields()), [&](Count first, Count count) {
    append_csv_rows(text, results, first, count);
    if (std::fwrite(text.data(), 1, text.size(), stdout) < text.size() ||
        std::fflush(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write the table");
    }
    text.clear();
  });
  return 0;
}

}  // namespace

const Command export_command{"export", Operand::result,
                             "Print one CSV row for each cell of a finished or partial sweep",
                             nullptr, execute_export};

}  // namespace sgdphase
