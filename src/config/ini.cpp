#include "sgdphase/config/ini.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "sgdphase/config/text.hpp"
#include "sgdphase/config/text_file.hpp"

namespace sgdphase {
namespace {

/// A comment starts with # or ; at the start of a line or after a space, outside quotes.
std::string_view without_comment(std::string_view line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char before = i == 0 ? ' ' : line[i - 1];
    const bool spaced = before == ' ' || before == '\t';
    if ((line[i] == '#' || line[i] == ';') && (spaced || before == ']')) return line.substr(0, i);
    if ((line[i] == '"' || line[i] == '\'') && (spaced || before == '=' || before == ',')) {
      if (const std::size_t close = line.find(line[i], i + 1); close != line.npos) i = close;
    }
  }
  return line;
}

}  // namespace

std::vector<IniEntry> ini_entries(std::istream& text, const std::string& file_name) {
  std::vector<IniEntry> entries;
  std::string section;
  TextLines lines(text);
  while (const auto typed = at_place(file_name, [&] { return lines.next(); })) {
    // What web pages and word processors put in place of a space, a minus sign and quotes.
    std::string plain(*typed);
    boost::replace_all(plain, "\u00A0", " ");
    boost::replace_all(plain, "\u2212", "-");
    for (const char* quote : {"\u201C", "\u201D"}) boost::replace_all(plain, quote, "\"");
    const std::string_view line = trimmed(without_comment(plain));
    if (line.empty()) continue;
    const std::string place = fmt::format("{}, line {}", file_name, lines.number());
    if (line.starts_with('[') && line.ends_with(']')) {
      section = trimmed(line.substr(1, line.size() - 2));
      if (!section.empty()) section += '.';
    } else if (const std::size_t equals = line.find('='); equals != line.npos && equals > 0) {
      entries.push_back({place, section + std::string(trimmed(line.substr(0, equals))),
                         std::string(trimmed(line.substr(equals + 1)))});
    } else {
      throw InputError(fmt::format("{}: {} is neither [section], key = value nor a # comment",
                                   place, excerpt(line)));
    }
  }
  return entries;
}

}  // namespace sgdphase
