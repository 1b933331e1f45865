#include "sgdphase/config/sweep_file.hpp"

#include <fmt/core.h>

#include "sgdphase/config/ini.hpp"
#include "sgdphase/config/limits.hpp"
#include "sgdphase/config/samples.hpp"
#include "sgdphase/config/table.hpp"
#include "sgdphase/config/text.hpp"
#include "sgdphase/config/text_file.hpp"
#include "sgdphase/config/weights.hpp"

namespace sgdphase {
namespace {

/// A key's value as the user gave it.
struct GivenValue {
  std::string text;
  std::string place;
  bool in_file = true;
};

using GivenValues = std::map<std::string, GivenValue>;

GivenValues values_in_file(std::istream& text, const std::string& file_name) {
  GivenValues given;
  for (const IniEntry& entry : ini_entries(text, file_name)) {
    const std::string name = at_place(entry.place, [&] { return key_named(entry.key).name; });
    const GivenValue value{entry.value, entry.place + ": " + name};
    if (!given.emplace(name, value).second) {
      throw InputError(value.place + " is given twice. Keep one of them");
    }
  }
  return given;
}

void read_key(const Key& key, const GivenValue& value, Draft& draft) {
  const std::string_view text = trimmed(unquoted(trimmed(value.text)));
  draft.resolved[key.name] = at_place(value.place, [&] {
    if (!text.empty()) return key.read(text, draft);
    if (!key.fallback.empty()) throw InputError("the value is missing");
    return std::string();
  });
}

Draft read_keys(const GivenValues& given, const std::filesystem::path& file) {
  Draft draft;
  for (const Key& key : sweep_keys()) {
    const auto found = given.find(key.name);
    if (found == given.end() && key.fallback == Key::required) {
      throw InputError(fmt::format("{}: {} is required", file.string(), key.name));
    }
    const GivenValue value = found == given.end() ? GivenValue{key.fallback, ""} : found->second;
    draft.folder = value.in_file ? file.parent_path() : "";
    read_key(key, value, draft);
  }
  return draft;
}

/// Refuses a key that another key's value leaves without effect. The exception is a key in the file
/// that the command line switches off, as --data.law sphere does data.file: that one is dropped.
void drop_overruled_keys(const Draft& draft, GivenValues& given) {
  struct Exclusion {
    bool applies;
    const char* cause;
    const char* advice;
    std::vector<const char*> keys;
  };
  const bool table = draft.data.law == Law::file;
  const std::vector<Exclusion> exclusions{
      {!table,
       "data.law",
       "needs data.law = file",
       {"data.file", "data.header", "data.columns", "data.target", "data.labels",
        "data.standardize", "data.separator", "data.decimal", "data.skip"}},
      {table,
       "data.law",
       "is not for data.law = file, where the table gives it",
       {"data.spectrum", "data.decay", "data.samples"}},
      {table && !draft.table.target.empty(),
       "data.target",
       "and data.target both give the labels. Keep one of them",
       {"data.beta"}},
      {draft.model.init != Init::file, "model.init", "needs model.init = file", {"model.weights"}}};
  for (const Exclusion& exclusion : exclusions) {
    const bool overridden = given.contains(exclusion.cause) && !given[exclusion.cause].in_file;
    for (const char* const name : exclusion.keys) {
      const bool is_default = draft.resolved.at(name) == key_named(name).fallback;
      if (!exclusion.applies || is_default) continue;
      const GivenValue& value = given.at(name);
      if (!overridden || !value.in_file) throw InputError(value.place + " " + exclusion.advice);
      given.erase(name);
    }
  }
}

void refuse_meaningless(const Draft& draft) {
  const PathSettings& paths = draft.paths;
  if (paths.count == 0) return;
  const bool in_steps = paths.horizon_unit == HorizonUnit::steps;
  const bool sde = paths.dynamics == Dynamics::sde;
  const bool flow = draft.grid.eta.front() == 0;
  const bool endless = paths.horizon == infinity;
  const auto refuse_if = [](bool fault, const char* message) {
    if (fault) throw InputError(message);
  };
  refuse_if(paths.momentum > 0 && sde, "paths.momentum needs paths.dynamics = sgd");
  refuse_if(in_steps && sde, "paths.horizon_unit = steps needs paths.dynamics = sgd");
  refuse_if(in_steps && endless, "paths.horizon_unit = steps needs paths.horizon");
  refuse_if(paths.momentum > 0 && flow, "paths.momentum needs grid.eta above 0");
  refuse_if(in_steps && flow, "paths.horizon_unit = steps needs grid.eta above 0");
  refuse_if(draft.data.noise > 0 && endless, "data.noise needs paths.horizon");
  refuse_if(draft.table.labels == Labels::raw && endless, "data.labels = raw needs paths.horizon");
}

/// The file's data.dim describes the file's inputs, and not a table that the command line chooses.
void drop_outdated_dim(const Draft& draft, GivenValues& given) {
  const auto in_file = [&](const char* name) {
    return !given.contains(name) || given[name].in_file;
  };
  const bool same_table = in_file("data.law") && in_file("data.file") && in_file("data.columns") &&
                          in_file("data.target");
  if (draft.data.law == Law::file && !same_table && in_file("data.dim")) given.erase("data.dim");
}

/// Passes the text of the file that `key` names to `read`.
void read_named_file(const char* key, const std::string& path, const auto& read) {
  if (path.empty()) throw InputError(fmt::format("{} is required, to name the file", key));
  at_place(fmt::format("{}: {}", key, path), [&] {
    std::ifstream text = open_text_file(path);
    read(text);
  });
}

}  // namespace

boost::program_options::options_description sweep_options() {
  namespace po = boost::program_options;
  po::options_description options("Keys of the sweep file, which these options override", 100, 68);
  for (const Key& key : sweep_keys()) {
    auto* const value = po::value<std::string>();
    const bool required = key.fallback == Key::required;
    if (!required && !key.fallback.empty()) value->default_value(key.fallback);
    options.add_options()(key.name.c_str(), value,
                          (key.help + (required ? " Required." : "")).c_str());
  }
  return options;
}

Draft parse_sweep(std::istream& text, const std::filesystem::path& file,
                  const boost::program_options::variables_map& command_line) {
  GivenValues given = values_in_file(text, file.string());
  for (const Key& key : sweep_keys()) {
    const auto& option = command_line[key.name];
    if (option.empty() || option.defaulted()) continue;
    given[key.name] = {option.as<std::string>(), "--" + key.name, false};
  }
  Draft draft = read_keys(given, file);
  const std::size_t count = given.size();
  drop_overruled_keys(draft, given);
  drop_outdated_dim(draft, given);
  if (given.size() < count) draft = read_keys(given, file);
  at_place(file.string(), [&] {
    check_grid_size(draft.grid);
    refuse_meaningless(draft);
  });
  return draft;
}

Spec read_sweep(const std::filesystem::path& file,
                const boost::program_options::variables_map& command_line) {
  std::ifstream keys = at_place(file.string(), [&] { return open_text_file(file); });
  Draft draft = parse_sweep(keys, file, command_line);
  at_place(file.string(), [&] {
    if (draft.data.law == Law::file) {
      read_named_file("data.file", draft.table.file,
                      [&](std::istream& text) { read_table(text, draft); });
    }
    complete_data(draft);
    if (draft.model.init == Init::file) {
      read_named_file("model.weights", draft.weights_file, [&](std::istream& text) {
        const WeightsFile weights = read_weights(text);
        const NetworkShape shape{draft.data.dim, draft.model.width, draft.grid.depth.back()};
        if (is_network(draft.model.kind)) check_weights_layout(weights, shape);
        draft.model.weights = weights.numbers;
      });
    }
    if (is_network(draft.model.kind)) check_network_size(draft);
  });
  return std::move(static_cast<Spec&>(draft));
}

}  // namespace sgdphase
