#include "sgdphase/store/changes.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>
#include <sstream>

#include "sgdphase/config/ini.hpp"
#include "sgdphase/store/product_file.hpp"

namespace sgdphase {
namespace {

std::map<std::string, std::string> keys_in_text(const std::string& sweep) {
  std::map<std::string, std::string> keys;
  std::istringstream text(sweep);
  for (const IniEntry& entry : ini_entries(text, "the stored sweep")) keys[entry.key] = entry.value;
  // Folders move, so a model is known by its file's name.
  keys["model.kind"] = std::filesystem::path(keys["model.kind"]).filename();
  return keys;
}

void compare_keys(const hdf5::File& stored, const Spec& spec, Changes& changes) {
  // Axes are compared by value, and other files by their hash.
  const std::set<std::string> elsewhere{"grid.eta",   "grid.r",    "grid.N",       "grid.gamma",
                                        "grid.depth", "data.file", "model.weights"};
  const auto brief = [](const std::string& value) {
    return value.empty() ? "unset" : value.size() > 40 ? value.substr(0, 37) + "..." : value;
  };
  auto before = keys_in_text(stored.text("sweep"));
  auto after = keys_in_text(sweep_text(spec));
  for (const auto& [key, resolved] : spec.resolved) {
    if (before[key] == after[key] || elsewhere.contains(key)) continue;
    if (key == "paths.count" && std::stod(before[key]) < spec.paths.count) {
      changes.grown = true;
    } else {
      changes.conflicts.push_back(
          fmt::format("{} was {} and is now {}", key, brief(before[key]), brief(after[key])));
    }
  }
  if (changes.conflicts.empty() && stored.text("data_hash") != data_hash(spec)) {
    changes.conflicts.emplace_back(
        "the numbers in data.file or model.weights have changed, or the model in model.kind has");
  }
  if (const auto version = stored.text("version"); version != program_version()) {
    changes.conflicts.push_back(fmt::format("it was written by sgdphase {}", version));
  }
}

std::vector<Count> compare_axis(const hdf5::File& stored, const std::string& name,
                                const std::vector<double>& values, Changes& changes) {
  const auto before = stored.variable(name).read<double>();
  std::vector<Count> old_position(values.size(), -1);
  for (Count k = 0; k < std::ssize(before); ++k) {
    const auto found = std::ranges::lower_bound(values, before[k]);
    if (found == values.end() || *found != before[k]) {
      changes.conflicts.push_back(fmt::format("grid.{} no longer holds {}", name, before[k]));
      break;
    }
    old_position[found - values.begin()] = k;
  }
  changes.grown = changes.grown || values.size() > before.size();
  return old_position;
}

/// Catches a user's model that was edited and built again under the same name.
void compare_losses(const hdf5::File& stored, const Grid& grid, Changes& changes) {
  const auto before = stored.variable("f0").read<double>();
  for (Count site = 0; site < grid.sites; ++site) {
    if (changes.old_site[site] < 0) continue;
    const double loss = before.at(changes.old_site[site]);
    if (std::abs(loss - grid.loss(site)) > 1e-9 * loss) {
      changes.conflicts.push_back(
          fmt::format("model.kind gave f(w0) = {} and now gives {}", loss, grid.loss(site)));
      return;
    }
  }
}

}  // namespace

Changes compare_sweeps(const hdf5::File& stored, const Grid& grid) {
  const Axes& axes = grid.spec().grid;
  Changes changes;
  compare_keys(stored, grid.spec(), changes);
  changes.old_eta = compare_axis(stored, "eta", axes.eta, changes);
  changes.old_radius = compare_axis(stored, "r", axes.r, changes);
  const auto depths =
      compare_axis(stored, "depth", {axes.depth.begin(), axes.depth.end()}, changes);
  const auto gammas = compare_axis(stored, "gamma", axes.gamma, changes);
  const auto scales = compare_axis(stored, "N", axes.N, changes);
  const auto shape = stored.variable("f0").shape();
  for (const Count depth : depths) {
    for (const Count gamma : gammas) {
      for (const Count N : scales) {
        const bool added = std::min({depth, gamma, N}) < 0;
        changes.old_site.push_back(added ? -1 : (depth * shape.at(1) + gamma) * shape.at(2) + N);
      }
    }
  }
  if (changes.conflicts.empty()) compare_losses(stored, grid, changes);
  return changes;
}

}  // namespace sgdphase
