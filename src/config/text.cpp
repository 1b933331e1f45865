#include "sgdphase/config/text.hpp"

#include <boost/nowide/utf/convert.hpp>

#include <algorithm>
#include <cctype>
#include <limits>
#include <utility>

namespace sgdphase {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours.
int edit_distance(std::string_view a, std::string_view b) {
  std::vector distance(a.size() + 1, std::vector<int>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      int& d = distance[i][j] = std::max(i, j);
      if (i == 0 || j == 0) continue;
      d = std::min({distance[i - 1][j] + 1, distance[i][j - 1] + 1,
                    distance[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) d = std::min(d, distance[i - 2][j - 2] + 1);
    }
  }
  return distance.back().back();
}

/// At most one letter in three differs, or one word starts the other.
bool resemble(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  return 3 * edit_distance(a, b) <= std::ssize(b) || (a.size() >= 3 && b.starts_with(a));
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

std::string as_utf8(std::string_view text) {
  return boost::nowide::utf::convert_string<char>(text.data(), text.data() + text.size());
}

std::string excerpt(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;  // UTF-8
  std::string shown = as_utf8(text.substr(0, length));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  return "'" + shown + (length < text.size() ? "...'" : "'");
}

std::optional<std::string> nearest_word(std::string_view word,
                                        const std::vector<std::string>& choices) {
  // A key under the wrong section, or under none, is nearest to the key of the same last name.
  const auto last_name = [](std::string_view key) { return key.substr(key.rfind('.') + 1); };
  const std::string typed = lowercase(word.substr(0, 100));
  std::optional<std::string> nearest;
  int least = std::numeric_limits<int>::max();
  for (const std::string& choice : choices) {
    const std::string known = lowercase(choice.substr(0, 100));
    const int distance = edit_distance(typed, known);
    const int rank = 2 * edit_distance(last_name(typed), last_name(known)) + distance;
    const bool dot_mistyped = distance == 1 && typed.find('.') == typed.npos && typed.size() > 3;
    if (rank < least && (dot_mistyped || resemble(last_name(typed), last_name(known)))) {
      nearest = choice;
      least = rank;
    }
  }
  return nearest;
}

}  // namespace sgdphase
