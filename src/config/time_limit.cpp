#include "sgdphase/config/time_limit.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "sgdphase/config/text.hpp"

namespace sgdphase {

double parse_time_limit(const std::string& text) {
  const std::map<std::string, double> units{{"", 1},     {"s", 1},    {"m", 60},
                                            {"min", 60}, {"h", 3600}, {"d", 86400}};
  char* rest = nullptr;
  const double number = std::strtod(text.c_str(), &rest);
  const auto unit = units.find(rest);
  double seconds = unit != units.end() ? number * unit->second : 0;

  const std::string with_days = text.find('-') == std::string::npos ? "0-" + text : text;
  if (int d = 0, h = 0, m = 0, s = 0, length = 0;
      std::sscanf(with_days.c_str(), "%4d-%4d:%2d:%2d%n", &d, &h, &m, &s, &length) == 4 &&
      length == with_days.size() && std::min({d, h, m, s}) >= 0) {
    seconds = ((d * 24 + h) * 60 + m) * 60 + s;
  }
  if (std::isfinite(seconds) && seconds > 0) return seconds;
  throw InputError(excerpt(text) +
                   " is not a positive time such as 90 (seconds), 15m, 2h or 1:30:00");
}

}  // namespace sgdphase
