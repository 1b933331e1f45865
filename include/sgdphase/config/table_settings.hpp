#pragma once

#include <string>

namespace sgdphase {

enum class Header { automatic, present, absent };
enum class Labels { exact, fitted };

/// The keys that say how a table becomes Data.
struct TableSettings {
  std::string file;
  std::string columns;
  std::string target;
  Header header = Header::automatic;
  Labels labels = Labels::exact;
  bool standardize = false;
};

}  // namespace sgdphase
