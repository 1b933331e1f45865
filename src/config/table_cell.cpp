#include "sgdphase/config/table_cell.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "sgdphase/config/values.hpp"
#include "sgdphase/numeric/basics.hpp"

namespace sgdphase {
namespace {

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && '0' <= text[count] && text[count] <= '9') ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool take_any(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

/// A number as a spreadsheet shows it, such as −1 234,5.
std::optional<double> localised_number(std::string_view cell, char mark) {
  std::string plain = take_any(cell, {"-", "\u2212"}) ? "-" : take_any(cell, {"+"}) ? "+" : "";
  const std::string_view leading = take_digits(cell);
  plain += leading;
  const bool groups = !leading.empty() && leading.size() <= 3 && leading[0] != '0';
  while (groups && take_any(cell, {mark == '.' ? "," : ".", " ", "\u00A0", "\u202F", "'"})) {
    const std::string_view group = take_digits(cell);
    if (group.size() != 3) return std::nullopt;
    plain += group;
  }
  if (take_any(cell, {{&mark, 1}})) {
    const std::string_view fraction = take_digits(cell);
    if (fraction.empty()) return std::nullopt;
    plain.append(".").append(fraction);
  }
  if (take_any(cell, {"e", "E", "D"})) return spelled_number(plain.append("e").append(cell));
  return cell.empty() ? spelled_number(plain) : std::nullopt;
}

}  // namespace

std::optional<double> cell_number(std::string_view cell, char mark) {
  const double plain = mark == '.' ? spelled_number(cell).value_or(not_a_number) : not_a_number;
  return std::isfinite(plain) ? plain : localised_number(cell, mark);
}

bool is_number(std::string_view cell) { return cell_number(cell, '.') || cell_number(cell, ','); }

bool is_missing(std::string_view cell) {
  static constexpr auto words = std::to_array<std::string_view>(
      {"", "NA", "N/A", "n/a", "NULL", "null", "None", "?", ".", "-", "--", "#N/A", "#NV", "#N/D"});
  const bool spreadsheet_error =
      cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?')) && cell.size() > 2 &&
      std::ranges::none_of(cell, [](char c) { return 'a' <= c && c <= 'z'; });
  return spreadsheet_error || std::ranges::find(words, cell) != words.end() ||
         !std::isfinite(spelled_number(cell).value_or(0));
}

}  // namespace sgdphase
