#pragma once

#include <map>
#include <string>
#include <vector>

#include "sgdphase/grid/cell.hpp"

namespace sgdphase {

/// What a field has one value for. Fields of one level are computed and written together.
enum class Level { radius, site, eta, ball, critical, ensemble, cell };

std::vector<std::string> axes_of(Level level);

/// Everything that a field can be read from. Only the parts for its level need be set.
struct Cell {
  double r = not_a_number;
  double eta = not_a_number;
  double f0 = not_a_number;
  double sharpness = not_a_number;
  Enclosure ball;
  Enclosed eta_max;
  CriticalEta critical;
  Tally::Totals totals;
  Estimates estimates;
  Verdict verdict;
  Tally::Radius counts;
  ExitEstimate exit;
  Phase phase = Phase::not_computed;
  bool violation = false;
};

/// How a field is stored. The words of `meanings` name a flag's values: `blank`, then `lowest` and
/// up.
struct Encoding {
  enum { real, count, flag } type;
  double blank;  ///< Not computed yet.
  const char* meanings = nullptr;
  int lowest = 0;
};

/// A flag's values with their names.
std::map<int, std::string> meanings_of(const Encoding& flag);

/// One variable of the result file.
struct Field {
  const char* name;
  Level level;
  Encoding encoding;
  double (*value)(const Cell&);
  const char* long_name;
  bool (*needed)(const PathSettings&) = nullptr;  ///< Null if the field is always stored.
};

/// The fields of a sweep, in the order in which they are written.
std::vector<const Field*> fields_of(const PathSettings& settings);
std::vector<const Field*> fields_of(const PathSettings& settings, Level level);

/// The values of one level's fields at consecutive positions.
struct Columns {
  std::vector<const Field*> fields;
  std::vector<std::vector<double>> values;  ///< One column a field.

  Columns(const PathSettings& settings, Level level);
  void append(const Cell& cell);
  void append_blank();
  const std::vector<double>& operator[](std::string_view name) const;
};

/// The inverse of the fields of Level::ball.
Enclosure enclosure_in(const Columns& balls, Count row);

}  // namespace sgdphase
