#include "sgdphase/config/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "sgdphase/config/limits.hpp"
#include "sgdphase/config/table_cell.hpp"
#include "sgdphase/config/table_layout.hpp"
#include "sgdphase/config/text.hpp"
#include "sgdphase/config/values.hpp"

namespace sgdphase {
namespace {

/// Fourth powers of a table's numbers, and their squares, must fit a double.
constexpr double largest_cell = 1e30;

std::string cell_place(const CsvRow& row, Count column, const TableLayout& layout) {
  const std::string name = layout.name(column);
  return fmt::format("line {}, column {}{}", row.line, column + 1,
                     name.empty() ? "" : " (" + excerpt(name) + ")");
}

/// The decimal mark, from the first cell that is a number with only one of the two. Only `columns`
/// count, if any are listed.
char detect_decimal_mark(std::istream& text, const TableLayout& layout,
                         const std::vector<Count>& columns) {
  const std::set<Count> used(columns.begin(), columns.end());
  std::string doubt;
  CsvRows rows(text, layout.separator);
  while (const CsvRow* const row = rows.next()) {
    if (row->comment || row->line < layout.first_line) continue;
    for (Count column = 0; column < std::ssize(row->fields); ++column) {
      const std::string& cell = row->fields[column];
      if (cell.find_first_of(".,") == cell.npos || !(used.empty() || used.contains(column)))
        continue;
      const auto with_point = cell_number(cell, '.');
      const auto with_comma = cell_number(cell, ',');
      if (with_point.has_value() != with_comma.has_value()) return with_point ? '.' : ',';
      // Only the programs that separate with semicolons group thousands with points.
      if (with_point && doubt.empty() && (layout.separator == ';' || cell.find(',') != cell.npos)) {
        doubt = fmt::format("{}: {} may be {} or {}", cell_place(*row, column, layout),
                            excerpt(cell), *with_point, *with_comma);
      }
    }
  }
  if (doubt.empty()) return '.';
  throw InputError(doubt +
                   ". Save the table without thousands separators, or with a fourth decimal");
}

[[noreturn]] void refuse_cell(const CsvRow& row, Count column, const TableLayout& layout) {
  const std::string& cell = row.fields[column];
  std::string fault = excerpt(cell);
  if (is_missing(cell)) {
    fault = cell.empty() ? "the value is missing" : fault + " is a missing or infinite value";
    fault += ". Fill it in or remove the row";
  } else if (is_number(cell)) {
    fault += fmt::format(
        " is beyond the limit of {} or differs from the others in its decimal mark", largest_cell);
    fault += ". Mend it";
  } else {
    fault += " is not a number. Mend it, or put # before a line that is not a sample";
  }
  if (layout.width > 0) fault += ", or leave the column out of data.columns";
  if (layout.width > 0 && layout.headers.empty() && row.line == layout.first_line) {
    fault += ". If this line names the columns, set data.header = true";
  }
  throw InputError(cell_place(row, column, layout) + ": " + fault);
}

double number_at(const CsvRow& row, Count column, char mark, const TableLayout& layout) {
  const std::optional<double> number = cell_number(row.fields[column], mark);
  if (!number || std::abs(*number) > largest_cell) refuse_cell(row, column, layout);
  return *number;
}

void check_row_shape(const CsvRow& row, const TableLayout& layout) {
  if (row.open_quote) {
    throw InputError(fmt::format("line {}: a quote is never closed", row.line));
  }
  const Count fields = std::ssize(row.fields);
  if (fields >= layout.width && row.filled() <= layout.width) return;
  throw InputError(fmt::format(
      "line {}, column {}: the row {} has {} field(s), but the table has {}. Mend it, or put # "
      "before a line that is not a sample",
      row.line, std::min(fields, layout.width) + 1, excerpt(row.text), fields, layout.width));
}

std::vector<Count> listed_columns(std::string_view list, const TableLayout& layout) {
  if (!layout.columns_named(list).empty()) return {layout.column_called(list)};
  std::vector<Count> columns;
  for (const std::string_view item : list_items(list)) {
    if (item.find("..") == item.npos || !layout.columns_named(item).empty()) {
      columns.push_back(layout.column_called(item));
      continue;
    }
    for (const double number : read_reals(item)) {
      columns.push_back(layout.column_called(fmt::format("{}", number)));
    }
  }
  return columns;
}

/// A column's name where that reads back safely in a list, else its number.
std::string column_word(Count column, const TableLayout& layout) {
  const std::string name = layout.name(column);
  const bool safe = !name.empty() && name.find_first_of(",([\"'\n") == name.npos &&
                    layout.columns_named(name).size() == 1;
  return safe ? name : std::to_string(column + 1);
}

/// The input columns, followed by the target if there is one.
std::vector<Count> choose_columns(const TableLayout& layout, Draft& draft) {
  TableSettings& table = draft.table;
  const Count target = table.target.empty() ? -1 : at_place("data.target", [&] {
    return layout.column_called(table.target);
  });
  std::vector<Count> columns(layout.width);
  if (!table.columns.empty()) {
    columns = at_place("data.columns", [&] { return listed_columns(table.columns, layout); });
  } else {
    std::iota(columns.begin(), columns.end(), 0);
    std::erase(columns, target);
    // pandas and R put row labels there.
    if (!layout.headers.empty() && layout.name(0).empty() && std::erase(columns, 0) > 0) {
      draft.notes.emplace_back("data.file: column 1 has no name, and is left out as row labels");
    }
  }
  const Count dim = std::ssize(columns);
  if (dim == 0 || dim > most_inputs) {
    throw InputError(fmt::format("data.columns: there are {} input columns, and must be 1 to {}",
                                 dim, most_inputs));
  }
  if (draft.data.dim != 0 && draft.data.dim != dim) {
    throw InputError(fmt::format("there are {} input columns, but data.dim is {}. Remove data.dim",
                                 dim, draft.data.dim));
  }
  draft.data.dim = dim;
  std::vector<std::string> words(dim);
  std::ranges::transform(columns, words.begin(), [&](Count c) { return column_word(c, layout); });
  draft.resolved["data.columns"] = joined(words);
  if (target >= 0) {
    draft.resolved["data.target"] = table.target = column_word(target, layout);
    columns.push_back(target);
  }
  return columns;
}

/// One line from which the user can tell whether the table was read as meant.
std::string table_note(const TableLayout& layout, Count samples, Count comments, Count dim) {
  std::string note = fmt::format("data.file: {} sample(s) of {} input(s), from line {}", samples,
                                 dim, layout.first_line);
  if (layout.headers.empty()) note += "; no header";
  const Count skipped = layout.titles + std::max<Count>(std::ssize(layout.headers) - 1, 0);
  if (skipped > 0) note += fmt::format("; {} line(s) of text above them skipped", skipped);
  if (comments > 0) note += fmt::format("; {} # comment(s) among them skipped", comments);
  return note;
}

}  // namespace

void read_table(std::istream& text, Draft& draft) {
  const TableLayout layout = detect_layout(text, draft.table.header);
  const std::vector<Count> columns = choose_columns(layout, draft);
  const char mark = detect_decimal_mark(text, layout, columns);
  Data& data = draft.data;
  text.clear();
  const Count likely_rows = text.seekg(0, std::ios::end).tellg() / layout.row_bytes;
  data.inputs.reserve(std::min(most_table_numbers, likely_rows * data.dim * 5 / 4));
  const Count table_line = layout.headers.empty() ? layout.first_line : layout.headers[0].line;
  Count comments = 0;
  CsvRows rows(text, layout.separator);
  while (const CsvRow* const row = rows.next()) {
    if (row->comment && row->line > table_line) ++comments;
    if (row->comment || (row->line < layout.first_line && !row->open_quote)) continue;
    check_row_shape(*row, layout);
    if (std::ssize(data.inputs) + data.dim > most_table_numbers) {
      throw InputError(
          fmt::format("the inputs exceed the limit of {} numbers", most_table_numbers));
    }
    for (Count k = 0; k < std::ssize(columns); ++k) {
      (k < data.dim ? data.inputs : data.labels)
          .push_back(number_at(*row, columns[k], mark, layout));
    }
  }
  if (data.inputs.empty()) throw InputError("the table has no row below its header");
  draft.notes.push_back(table_note(layout, data.inputs.size() / data.dim, comments, data.dim));
}

std::vector<double> read_numbers(std::istream& text) {
  TableLayout layout;
  layout.separator = detect_separator(text);
  const char mark = detect_decimal_mark(text, layout, {});
  std::vector<double> numbers;
  CsvRows rows(text, layout.separator);
  for (bool first = true; const CsvRow* const row = rows.next();) {
    if (row->comment) continue;
    const auto names = [](const std::string& f) { return !is_number(f) && !is_missing(f); };
    if (std::exchange(first, false) && std::ranges::all_of(row->fields, names)) continue;
    for (Count column = 0; column < row->filled(); ++column) {
      numbers.push_back(number_at(*row, column, mark, layout));
    }
  }
  if (numbers.empty()) throw InputError("the file holds no numbers");
  return numbers;
}

}  // namespace sgdphase
