#include "sgdphase/config/time_limit.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include <cmath>
#include <cstdlib>
#include <map>

#include "sgdphase/config/text.hpp"

namespace sgdphase {
namespace {

/// A time as sbatch --time takes it, or 0.
double slurm_seconds(const std::string& text) {
  static const std::map<std::string, std::vector<double>> units{{":", {60, 1}},
                                                                {"::", {3600, 60, 1}},
                                                                {"-", {86400, 3600}},
                                                                {"-:", {86400, 3600, 60}},
                                                                {"-::", {86400, 3600, 60, 1}}};
  std::string marks = text;
  std::erase_if(marks, [](char c) { return '0' <= c && c <= '9'; });
  if (!units.contains(marks)) return 0;
  std::vector<std::string> numbers;
  boost::split(numbers, text, boost::is_any_of("-:"));
  double seconds = 0;
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    if (numbers[k].empty()) return 0;
    seconds += std::strtod(numbers[k].c_str(), nullptr) * units.at(marks)[k];
  }
  return seconds;
}

}  // namespace

double parse_time_limit(const std::string& text) {
  const std::map<std::string, double> units{{"", 1},     {"s", 1},    {"m", 60},
                                            {"min", 60}, {"h", 3600}, {"d", 86400}};
  char* rest = nullptr;
  const double number = std::strtod(text.c_str(), &rest);
  const auto unit = units.find(rest);
  const double seconds = unit != units.end() ? number * unit->second : slurm_seconds(text);
  if (std::isfinite(seconds) && seconds > 0) return seconds;
  throw InputError(excerpt(text) +
                   " is not a positive time such as 90 (seconds), 15m, 2h, 1:30:00 or 2-12");
}

}  // namespace sgdphase
