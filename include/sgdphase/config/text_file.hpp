#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

#include "sgdphase/numeric/basics.hpp"

// Both throw InputError, and leave it to the caller to name the file.

namespace sgdphase {

std::ifstream open_text_file(const std::filesystem::path& path);

/// Lines that end in LF, CRLF or CR, after any byte-order mark. Holds only a block at a time.
class TextLines {
 public:
  explicit TextLines(std::istream& text) : text_(text) {}

  /// The next line without its ending, valid until the next call.
  std::optional<std::string_view> next();
  /// Of the line that next() last gave, from 1.
  Count number() const { return number_; }

 private:
  void read_block();

  std::istream& text_;
  std::string buffer_;
  std::size_t start_ = 0;  ///< Of the next line in buffer_.
  Count number_ = 0;
};

}  // namespace sgdphase
