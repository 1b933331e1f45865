#include "sgdphase/config/listing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sgdphase/config/text.hpp"
#include "sgdphase/config/values.hpp"

namespace sgdphase {
namespace {

bool is_one_number(std::string_view text) {
  return text.find_first_of(",([") == text.npos && text.find("..") == text.npos;
}

std::vector<std::string> read_words(const Key& key, std::string_view text, Draft& draft) {
  const std::vector<std::string_view> items = list_items(text);
  try {
    return {key.read(text, draft)};  // The path of a model may hold a comma.
  } catch (const InputError&) {
    if (items.empty() || items[0] == text) throw;
  }
  std::map<std::string, std::string> by_label;
  for (const std::string_view item : items) {
    const std::string word = key.read(item, draft);
    if (by_label.emplace(std::filesystem::path(word).filename(), word).first->second != word) {
      throw InputError(excerpt(item) + " has the name of another value in the list");
    }
  }
  std::vector<std::string> words;
  words.reserve(by_label.size());
  for (const auto& [label, word] : by_label) words.push_back(word);
  return words;
}

/// Unlike reals, they are not rounded.
std::vector<double> read_wholes(std::string_view text, bool may_be_full) {
  std::vector<std::string> items;
  std::vector<double> numbers;
  for (const std::string_view item : list_items(text)) {
    if (may_be_full && lowercase(item) == "full") {
      numbers.push_back(infinity);
    } else {
      items.emplace_back(item);
    }
  }
  if (numbers.empty() || !items.empty()) {
    for (const double number : read_reals(joined(items))) {
      if (number >= 0x1p53) throw InputError("the values of a list must be below 2^53");
      numbers.push_back(number);
    }
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

}  // namespace

std::optional<Axis> read_listing(const Key& key, std::string_view text, Draft& draft) {
  using enum Axis::Type;
  const auto& [scope, type, long_name] = key.listing;
  if (scope == scope::none || ((type == whole || type == size) && is_one_number(text))) {
    draft.resolved[key.name] = key.read(text, draft);
    return std::nullopt;
  }
  Axis axis{key.name, key.name, long_name, scope, type, {}, {}};
  std::ranges::replace(axis.name, '.', '_');
  if (type == word) {
    axis.words = read_words(key, text, draft);
  } else {
    axis.numbers = type == real ? read_axis(text) : read_wholes(text, type == size);
  }
  std::vector<std::string> texts(axis.size());
  for (Count k = axis.size(); k-- > 0;) texts[k] = key.read(axis.text(k), draft);
  draft.resolved[key.name] = joined(texts);
  return axis.size() > 1 ? std::optional(std::move(axis)) : std::nullopt;
}

}  // namespace sgdphase
