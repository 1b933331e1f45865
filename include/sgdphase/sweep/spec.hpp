#pragma once

#include <map>
#include <string>
#include <vector>

#include "sgdphase/paths/settings.hpp"
#include "sgdphase/problem/setup.hpp"

namespace sgdphase {

enum class RadiusUnit { absolute, gamma };
enum class EtaUnit { absolute, sharpness };

/// The [grid] section. Each axis is sorted, without repeats, and rounded to 12 digits.
struct Axes {
  std::vector<double> eta;
  std::vector<double> r;
  std::vector<double> N;
  std::vector<double> gamma;
  std::vector<int> depth;
  RadiusUnit r_unit = RadiusUnit::absolute;
  EtaUnit eta_unit = EtaUnit::absolute;
};

/// A sweep, validated and resolved.
struct Spec {
  Axes grid;
  ModelSettings model;
  Data data;
  PathSettings paths;
  /// Every full key, such as "paths.count", with its value in canonical text: equal meanings give
  /// equal text.
  std::map<std::string, std::string> resolved;
};

}  // namespace sgdphase
