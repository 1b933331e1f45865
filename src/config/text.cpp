#include "sgdphase/config/text.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace sgdphase {
namespace {

int edit_distance(std::string_view a, std::string_view b) {
  std::vector<int> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    int diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const int replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = std::tolower(static_cast<unsigned char>(c));
  return lower;
}

std::string joined(const std::vector<std::string>& items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) text.append(item).append(separator);
  if (!items.empty()) text.resize(text.size() - separator.size());
  return text;
}

std::string_view unquoted(std::string_view text) {
  const bool opens = text.starts_with('"') || text.starts_with('\'');
  return opens && text.find(text[0], 1) == text.size() - 1 ? text.substr(1, text.size() - 2) : text;
}

std::string excerpt(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;  // UTF-8
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  return "'" + shown + (length < text.size() ? "...'" : "'");
}

std::string nearest_word(std::string_view word, const std::vector<std::string>& choices) {
  // A key under the wrong section, or under none, is nearest to the key of the same last name.
  const auto last_name = [](std::string_view key) { return key.substr(key.rfind('.') + 1); };
  const std::string typed = lowercase(word.substr(0, 100));
  return std::ranges::min(choices, {}, [&](const std::string& choice) {
    const std::string known = lowercase(choice);
    return 2 * edit_distance(last_name(typed), last_name(known)) + edit_distance(typed, known);
  });
}

}  // namespace sgdphase
