#include "sgdphase/config/text_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "sgdphase/config/limits.hpp"
#include "sgdphase/problem/input_error.hpp"

namespace sgdphase {
namespace {

[[noreturn]] void refuse_unreadable() {
  throw InputError(fmt::format("cannot read it: {}", std::strerror(errno)));
}

}  // namespace

std::ifstream open_text_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse_unreadable();
  if (std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > max_file_bytes) {
    throw InputError(fmt::format("the file is above the limit of {} GB", max_file_bytes / 1e9));
  }
  return file;
}

std::optional<std::string_view> TextLines::next() {
  // Reading on past the line's ending shows whether a CR has an LF after it.
  std::size_t length = 0;
  while (start_ + (length += std::strcspn(&buffer_[start_ + length], "\r\n")) + 1 >=
             buffer_.size() &&
         text_.good()) {
    read_block();
  }
  if (start_ == buffer_.size()) return std::nullopt;
  std::string_view line(&buffer_[start_], length);
  start_ += length;
  if (buffer_[start_] == '\r') ++start_;
  if (buffer_[start_] == '\n') ++start_;
  if (++number_ == 1 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  return line;
}

void TextLines::read_block() {
  constexpr std::size_t block = 1 << 16;
  const std::size_t kept = buffer_.erase(0, start_).size();
  start_ = 0;
  buffer_.resize(kept + block);
  buffer_.resize(kept + text_.read(&buffer_[kept], block).gcount());
  if (text_.bad()) refuse_unreadable();
  if (buffer_.find('\0', kept) != buffer_.npos) {
    throw InputError("this is a binary or UTF-16 file. Save it as plain text or CSV, in UTF-8");
  }
}

}  // namespace sgdphase
