#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace sgdphase {

/// The file's bytes, through plain_text(). Throws InputError, which leaves the path to the caller.
std::string read_text_file(const std::filesystem::path& path);

/// `bytes` without a byte-order mark and with every line ended by \n. Throws InputError.
std::string plain_text(std::string bytes);

/// Removes the first line from `text` and returns it without its \n.
std::string_view take_line(std::string_view& text);

}  // namespace sgdphase
