#include "sgdphase/config/table_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "sgdphase/config/table_cell.hpp"
#include "sgdphase/config/text.hpp"
#include "sgdphase/config/values.hpp"

namespace sgdphase {
namespace {

/// The rows, comments among them, that the layout is judged by.
std::vector<CsvRow> opening_rows(std::istream& text, char separator) {
  CsvRows rows(text, separator);
  std::vector<CsvRow> opening;
  for (std::size_t count = 0, bytes = 0; count < 20 || (count < 500 && bytes < 100'000);) {
    const CsvRow* const row = rows.next();
    if (row == nullptr) break;
    opening.push_back(*row);
    if (row->comment) continue;
    ++count;
    bytes += row->text.size();
  }
  return opening;
}

/// A letter a field: n for a number, t for text, - for a missing value.
std::string row_pattern(const CsvRow& row) {
  std::string pattern;
  for (const std::string& field : std::span(row.fields).first(row.filled())) {
    pattern += is_number(field) ? 'n' : is_missing(field) ? '-' : 't';
  }
  return pattern;
}

bool holds_no_text(const std::string& pattern) { return pattern.find('t') == pattern.npos; }

bool may_be_sample(const std::string& pattern) {
  return pattern.find('n') != pattern.npos || holds_no_text(pattern);
}

/// A row with the commonest pattern of those that may be samples, or null. A tie goes to the one
/// with more numbers, and then to the later, since titles come first.
const CsvRow* typical_sample(const std::vector<CsvRow>& rows) {
  std::map<std::string, Count> counts;
  const CsvRow* typical = nullptr;
  std::pair<Count, Count> best;
  for (const CsvRow& row : rows) {
    const std::string pattern = row_pattern(row);
    if (row.comment || !may_be_sample(pattern)) continue;
    const std::pair<Count, Count> claim{++counts[pattern], std::ranges::count(pattern, 'n')};
    if (claim < best) continue;
    best = claim;
    typical = &row;
  }
  return typical;
}

/// The characters in numbers that a separator sets apart: in rows of the usual width, and in all.
std::pair<Count, Count> separator_merit(std::istream& text, char separator) {
  const std::vector<CsvRow> rows = opening_rows(text, separator);
  const CsvRow* const typical = typical_sample(rows);
  std::pair<Count, Count> merit;
  for (const CsvRow& row : rows) {
    if (row.comment || row.fields.size() < 2) continue;
    for (const std::string& field : row.fields) {
      if (!is_number(field)) continue;
      if (row.fields.size() == typical->fields.size()) merit.first += std::ssize(field);
      merit.second += std::ssize(field);
    }
  }
  return merit;
}

/// The index of the first sample. A damaged row counts as one, so that it is refused, not skipped.
std::size_t first_sample(const std::vector<CsvRow>& rows, const CsvRow& typical) {
  const std::string usual = row_pattern(typical);
  const auto surely_sample = [&](const CsvRow& row) {
    const std::string pattern = row_pattern(row);
    return pattern == usual || holds_no_text(pattern);
  };
  std::size_t first = std::ranges::find_if(rows, surely_sample) - rows.begin();
  for (; first > 0; --first) {
    const CsvRow& above = rows[first - 1];
    const bool set_apart = above.line + 1 < rows[first].line && above.filled() != typical.filled();
    if (set_apart || !may_be_sample(row_pattern(above))) break;
  }
  return first;
}

/// pandas calls unnamed columns 0, 1, 2 and so on, and writes a point in every number below them.
bool is_counting_header(std::span<const CsvRow> rows) {
  for (Count column = 0; column < rows[0].filled(); ++column) {
    if (rows[0].fields[column] != std::to_string(column)) return false;
  }
  return rows.size() > 2 && std::ranges::all_of(rows.subspan(1), [](const CsvRow& row) {
           return std::ranges::count(row.text, '.') >= row.filled();
         });
}

/// Text right above the samples that is not as wide as they are may be a faulty header, or the
/// header of one column with decimal commas.
void refuse_misfit_header(const CsvRow& above, const CsvRow& typical, const TableLayout& layout) {
  const bool several_names = above.filled() > 1 && layout.separator != ' ';
  if (above.line + 1 < layout.first_line || (!several_names && above.filled() + 1 != layout.width))
    return;
  throw InputError(fmt::format(
      "line {} has {} name(s), but line {} has {} fields. Name every column, or put # before a "
      "title{}",
      above.line, above.filled(), typical.line, typical.filled(),
      layout.separator == ',' ? ". Decimal commas need quotes, or semicolons between columns"
                              : ""));
}

/// In one column, a name under a title looks just like a damaged sample under a name. It passes
/// only below several words, or a gap.
void refuse_second_name(const CsvRow& upper, const CsvRow& lower) {
  if (upper.line + 1 < lower.line || upper.text.find(' ') != std::string::npos) return;
  throw InputError(
      fmt::format("line {}, column 1: {} is not a number. Mend it, or put # before a title",
                  lower.line, excerpt(lower.text)));
}

Count names_in(const CsvRow& row) {
  return std::ssize(row.fields) - std::ranges::count(row.fields, std::string());
}

}  // namespace

std::string TableLayout::name(Count column) const {
  return headers.empty() || column >= headers[0].filled() ? "" : headers[0].fields[column];
}

std::vector<Count> TableLayout::columns_named(std::string_view word) const {
  std::vector<Count> found;
  for (const bool exactly : {true, false}) {
    for (const CsvRow& header : headers) {
      for (Count column = 0; column < header.filled(); ++column) {
        const std::string& field = header.fields[column];
        if (exactly ? field == word : lowercase(field) == lowercase(word)) found.push_back(column);
      }
      if (!found.empty()) return found;
    }
  }
  return found;
}

Count TableLayout::column_called(std::string_view word) const {
  const std::vector<Count> found = columns_named(word);
  if (found.size() == 1) return found[0];
  if (found.size() > 1) {
    throw InputError(fmt::format("columns {} and {} are both called {}. Give the number",
                                 found[0] + 1, found[1] + 1, excerpt(word)));
  }
  if (spelled_number(word)) return read_whole(word, 1, width) - 1;
  if (headers.empty()) {
    throw InputError(fmt::format(
        "no header names a column {}. Give a number from 1 to {}, or set data.header = true",
        excerpt(word), width));
  }
  throw InputError(fmt::format("no column is called {}; the nearest is {}", excerpt(word),
                               excerpt(nearest_word(word, headers[0].fields))));
}

char detect_separator(std::istream& text) {
  // Spaces come last, since they also split "1 , 2" and whatever tabs split.
  char best = ',';
  std::pair<Count, Count> most;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    if (const auto merit = separator_merit(text, separator); merit > most) {
      most = merit;
      best = separator;
    }
  }
  return best;
}

TableLayout detect_layout(std::istream& text, Header header) {
  TableLayout layout;
  layout.separator = detect_separator(text);
  const std::vector<CsvRow> opening = opening_rows(text, layout.separator);
  std::vector<CsvRow> rows = opening;
  std::erase_if(rows, [](const CsvRow& row) { return row.comment; });
  const CsvRow* const found = typical_sample(rows);
  if (found == nullptr) {
    throw InputError(rows.empty() ? "the table is empty"
                                  : fmt::format("no row holds a number; line {} is {}",
                                                rows.back().line, excerpt(rows.back().text)));
  }
  const CsvRow& typical = *found;
  const std::size_t first = first_sample(rows, typical);
  layout.first_line = rows[first].line;
  layout.width = typical.filled();
  layout.row_bytes = typical.text.size() + 1;

  const auto take_if_header = [&](const CsvRow& row) {
    if (header == Header::absent || row.filled() < typical.filled() ||
        row.filled() > std::ssize(typical.fields)) {
      return;
    }
    layout.headers.push_back(row);
    layout.width = std::max(layout.width, row.filled());
  };
  std::ranges::for_each(std::span(rows).first(first), take_if_header);
  if (layout.width == 1 && first >= 2) refuse_second_name(rows[first - 2], rows[first - 1]);
  layout.titles = first - layout.headers.size();
  std::ranges::stable_sort(layout.headers, std::greater{}, names_in);
  if (!layout.headers.empty() || header == Header::absent) return layout;

  if (first > 0) refuse_misfit_header(rows[first - 1], typical, layout);
  // NumPy writes its header as a comment.
  const auto above = std::ranges::find(opening, layout.first_line - 1, &CsvRow::line);
  if (above != opening.end() && !may_be_sample(row_pattern(*above))) take_if_header(*above);
  if (!layout.headers.empty()) return layout;

  if (header == Header::present) {
    layout.headers = {rows[first]};
    layout.width = std::max(layout.width, rows[first].filled());
    ++layout.first_line;
  } else if (is_counting_header(std::span(rows).subspan(first))) {
    throw InputError(fmt::format("line {}, {}, may be a header or a sample. Set data.header",
                                 layout.first_line, excerpt(rows[first].text)));
  }
  return layout;
}

}  // namespace sgdphase
