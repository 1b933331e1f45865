#include "sgdphase/config/csv_rows.hpp"

#include <csv.h>

#include <algorithm>
#include <new>

#include "sgdphase/config/table_cell.hpp"
#include "sgdphase/config/text.hpp"

namespace sgdphase {

Count CsvRow::filled() const {
  Count count = std::ssize(fields);
  while (count > 0 && fields[count - 1].empty()) --count;
  return count;
}

CsvRows::CsvRows(std::istream& text, char separator)
    : lines_(text), separator_(separator), parser_(new csv_parser, [](csv_parser* parser) {
        csv_free(parser);
        delete parser;
      }) {
  csv_init(parser_.get(), CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
  csv_set_delim(parser_.get(), separator);
  csv_set_blk_size(parser_.get(), 1 << 16);
  text.clear();
  if (!text.seekg(0)) throw InputError("a table must be a file, not a pipe");
}

const CsvRow* CsvRows::next() {
  while (const auto line = lines_.next()) {
    parse_row(*line);
    // A lone "" is how a table of one column shows a missing value.
    if (row_.filled() > 0 || row_.open_quote || row_.text == "\"\"") return &row_;
  }
  return nullptr;
}

void CsvRows::parse_row(std::string_view first_line) {
  row_.line = lines_.number();
  row_.text = first_line;
  const std::string_view start = trimmed(row_.text);
  row_.comment =
      start.starts_with('#') && !is_missing(start.substr(0, start.find_first_of(",;\t| ")));
  field_count_ = 0;
  row_ended_ = false;
  feed(row_.comment ? start.substr(1) : first_line);
  // A quoted field may span lines. With an odd number of quotes it has swallowed rows instead.
  constexpr int most_lines = 1000;
  Count quotes = row_ended_ ? 0 : std::ranges::count(row_.text, '"');
  while (!row_ended_ && !row_.comment && lines_.number() < row_.line + most_lines) {
    const auto line = lines_.next();
    if (!line) break;
    quotes += std::ranges::count(*line, '"');
    feed(*line);
  }
  row_.open_quote = !row_.comment && (!row_ended_ || quotes % 2 == 1);
  if (!row_ended_) csv_fini(parser_.get(), on_field, on_row_end, this);
  row_.fields.resize(field_count_);
}

void CsvRows::feed(std::string_view line) {
  std::string spaced;
  if (separator_ == ' ' && line.find('\t') != line.npos) {
    std::ranges::replace(spaced = line, '\t', ' ');
    line = spaced;
  }
  for (const std::string_view part : {line, std::string_view("\n")}) {
    const auto parsed =
        csv_parse(parser_.get(), part.data(), part.size(), on_field, on_row_end, this);
    if (parsed < part.size()) throw std::bad_alloc();
  }
}

void CsvRows::on_field(void* field, std::size_t size, void* self) {
  CsvRows& rows = *static_cast<CsvRows*>(self);
  if (field == nullptr && rows.separator_ == ' ') return;
  std::vector<std::string>& fields = rows.row_.fields;
  if (rows.field_count_ == fields.size()) fields.emplace_back();
  fields[rows.field_count_++] = trimmed({static_cast<const char*>(field), size});
}

void CsvRows::on_row_end(int /*terminator*/, void* self) {
  static_cast<CsvRows*>(self)->row_ended_ = true;
}

}  // namespace sgdphase
