#pragma once

#include <doctest/doctest.h>

#include <string>

#include "sgdphase/problem/input_error.hpp"

namespace sgdphase {

/// Checks that `action` throws an InputError whose message is one line that holds `expected`.
void check_refusal(auto action, const std::string& expected) {
  std::string message = "(accepted)";
  try {
    action();
  } catch (const InputError& error) {
    message = error.what();
  }
  INFO("expected: ", expected, "\nmessage: ", message);
  CHECK(message.find(expected) != message.npos);
  CHECK(message.find('\n') == message.npos);
}

}  // namespace sgdphase
