#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sgdphase/problem/input_error.hpp"

// Reading what people type, and quoting it back to them.

namespace sgdphase {

std::string_view trimmed(std::string_view text);
std::string lowercase(std::string_view text);
std::string joined(const std::vector<std::string>& items, std::string_view separator = ", ");

/// `text` without the quotes, if one pair of them encloses it all.
std::string_view unquoted(std::string_view text);

/// `text` with U+FFFD in place of any bytes that are not UTF-8.
std::string as_utf8(std::string_view text);

/// `text` in quotes for a message: shortened, and on one line.
std::string excerpt(std::string_view text);

/// The choice that `word` most likely misspells or abbreviates, if any is near.
std::optional<std::string> nearest_word(std::string_view word,
                                        const std::vector<std::string>& choices);

/// Calls `action`, and puts `place` in front of the message of any InputError.
template <class Action>
auto at_place(const std::string& place, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(place + ": " + error.what());
  }
}

}  // namespace sgdphase
