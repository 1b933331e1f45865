#pragma once

#include <map>
#include <string>
#include <vector>

#include "sgdphase/ensemble/settings.hpp"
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
  /// equal text. Paths (data.file, model.weights, a user's model.kind) are absolute, and change
  /// when a folder moves. A key without a value, such as data.file for a built-in law, is empty.
  std::map<std::string, std::string> resolved;
  /// What the user should know about how the input was read, for one rank to print.
  std::vector<std::string> notes;
};

/// Spec::resolved as a sweep file that gives the same Spec.
std::string sweep_text(const Spec& spec);

}  // namespace sgdphase
