#pragma once

#include <istream>
#include <string>
#include <vector>

namespace sgdphase {

struct IniEntry {
  std::string place;  ///< "sweep.ini, line 3"
  std::string key;    ///< With its section: "grid.eta".
  std::string value;
};

/// The entries of an INI text, without comments. Throws InputError.
std::vector<IniEntry> ini_entries(std::istream& text, const std::string& file_name);

}  // namespace sgdphase
