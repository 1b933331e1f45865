#include "sgdphase/io/text_file.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "sgdphase/problem/input_error.hpp"
#include "sgdphase/sweep/limits.hpp"

namespace sgdphase {
namespace {

void refuse_binary(std::string_view bytes) {
  if (bytes.find('\0') == bytes.npos) return;
  throw InputError("this is a binary or UTF-16 file. Save it as plain text or CSV, in UTF-8");
}

void refuse_huge_file(std::uintmax_t bytes) {
  if (bytes <= most_file_bytes) return;
  throw InputError(fmt::format("the file is above the limit of {} GB", most_file_bytes / 1e9));
}

}  // namespace

std::string read_text_file(const std::filesystem::path& path) {
  std::string bytes;
  std::error_code unknown;  // A pipe has no size.
  if (const std::uintmax_t size = std::filesystem::file_size(path, unknown); !unknown) {
    refuse_huge_file(size);
    bytes.reserve(size);
  }
  std::ifstream file(path, std::ios::binary);
  for (std::array<char, 1 << 16> block{}; file.good();) {
    const std::string_view more(block.data(), file.read(block.data(), block.size()).gcount());
    refuse_binary(more);
    refuse_huge_file(bytes.append(more).size());
  }
  if (!file.eof()) throw InputError(fmt::format("cannot read it: {}", std::strerror(errno)));
  return plain_text(std::move(bytes));
}

std::string plain_text(std::string bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  std::size_t kept = bytes.find('\r');
  if (kept == bytes.npos) return bytes;
  for (std::size_t i = kept; i < bytes.size(); ++i) {
    if (bytes[i] != '\r') {
      bytes[kept++] = bytes[i];
    } else if (bytes[i + 1] != '\n') {
      bytes[kept++] = '\n';
    }
  }
  bytes.resize(kept);
  return bytes;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

}  // namespace sgdphase
