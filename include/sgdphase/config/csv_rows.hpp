#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sgdphase/config/text_file.hpp"

struct csv_parser;

namespace sgdphase {

struct CsvRow {
  Count line = 0;           ///< Where it starts, from 1.
  std::string text;         ///< That line.
  bool comment = false;     ///< It starts with #, and the fields are what follows.
  bool open_quote = false;  ///< A quote in it is never closed.
  std::vector<std::string> fields;

  /// The number of fields up to the last that is not empty.
  Count filled() const;
};

/// Splits text into rows and fields with libcsv, and keeps count of the lines. The separator ' '
/// stands for any run of spaces and tabs.
class CsvRows {
 public:
  /// Starts from the beginning of `text`, wherever it stands.
  CsvRows(std::istream& text, char separator);

  /// The next row that is neither blank nor bare separators, valid until the next call; or null.
  const CsvRow* next();

 private:
  void parse_row(std::string_view first_line);
  void feed(std::string_view line);
  static void on_field(void* field, std::size_t size, void* self);
  static void on_row_end(int terminator, void* self);

  TextLines lines_;
  char separator_;
  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  CsvRow row_;
  std::size_t field_count_ = 0;
  bool row_ended_ = false;
};

}  // namespace sgdphase
