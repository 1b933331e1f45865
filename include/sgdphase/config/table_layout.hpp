#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sgdphase/config/csv_rows.hpp"
#include "sgdphase/config/keys.hpp"

namespace sgdphase {

/// Where a table's columns and samples are. Columns count from 0 here, and from 1 for users.
struct TableLayout {
  char separator = ',';
  Count width = 0;
  Count first_line = 0;  ///< Of the samples.
  /// The rows of names above the samples, the most complete first: a row of units is one too.
  std::vector<CsvRow> headers;
  Count row_bytes = 1;  ///< Of a typical sample.
  Count titles = 0;     ///< Other rows above the samples, comments aside.

  /// Empty if it has none.
  std::string name(Count column) const;
  /// The column with this name or, failing that, this number. Throws InputError.
  Count column_called(std::string_view word) const;
  /// The columns with this name, in any letter case if none has it exactly.
  std::vector<Count> columns_named(std::string_view word) const;
};

/// The separator under which most of the text's first lines are numbers.
char detect_separator(std::istream& text);

/// Judges by the text's first lines. Throws InputError if they can be read in two ways.
TableLayout detect_layout(std::istream& text, Header header);

}  // namespace sgdphase
