#include "sgdphase/config/keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <tuple>

#include "sgdphase/config/limits.hpp"
#include "sgdphase/config/text.hpp"
#include "sgdphase/config/values.hpp"
#include "sgdphase/models/model.hpp"

namespace sgdphase {
namespace {

/// The values that a real key takes.
struct Domain {
  const char* name;
  bool (*contains)(double);

  double checked(double x) const {
    if (!contains(x)) throw InputError(fmt::format("{} is not {}", x, name));
    return x;
  }
};

constexpr Domain any_real{"a number", [](double) { return true; }};
constexpr Domain above_zero{"above 0", [](double x) { return x > 0; }};
constexpr Domain from_zero{"at least 0", [](double x) { return x >= 0; }};
constexpr Domain from_one{"at least 1", [](double x) { return x >= 1; }};
constexpr Domain step_factors{"in [1e-6, 100]", [](double x) { return 1e-6 <= x && x <= 100; }};
constexpr Domain budget_factors{"in [1e-6, 1e6]", [](double x) { return 1e-6 <= x && x <= 1e6; }};
constexpr Domain tolerances{"in [1e-24, 1)", [](double x) { return 1e-24 <= x && x < 1; }};
constexpr Domain momenta{"in [0, 1)", [](double x) { return 0 <= x && x < 1; }};
constexpr Domain relative_limits{"in [1e-6, 1)", [](double x) { return 1e-6 <= x && x < 1; }};
constexpr Domain half_widths{"in [0, 0.5)", [](double x) { return 0 <= x && x < 0.5; }};

/// The draft's own copy of a section's member, such as &PathSettings::count.
template <class Section, class Value>
Value& member_of(Draft& draft, Value Section::*member) {
  const auto sections =
      std::tie(draft.grid, draft.model, draft.data, draft.paths, draft.table, draft.law);
  return std::get<Section&>(sections).*member;
}

Key::Reader real_key(auto member, Domain domain) {
  return [=](std::string_view text, Draft& draft) {
    return fmt::format("{}", member_of(draft, member) = domain.checked(read_real(text)));
  };
}

Key::Reader whole_key(auto member, std::uint64_t least, std::uint64_t most) {
  return [=](std::string_view text, Draft& draft) {
    return std::to_string(member_of(draft, member) = read_whole(text, least, most));
  };
}

Key::Reader list_key(auto member, Domain domain, decltype(&read_reals) read) {
  return [=](std::string_view text, Draft& draft) {
    const std::vector<double>& values = member_of(draft, member) = read(text);
    for (const double value : values) domain.checked(value);
    return list_text(values);
  };
}

/// The position of `text` among `words`. true and false have their usual synonyms, and marks their
/// signs.
std::size_t chosen_word(std::string_view text, const std::vector<std::string>& words) {
  std::string word = lowercase(text);
  if (word == "yes" || word == "on" || word == "1") word = "true";
  if (word == ",") word = "comma";
  if (word == ";") word = "semicolon";
  if (word == ".") word = "point";
  if (word == "\\t") word = "tab";
  if (word == "no" || word == "off" || word == "0") word = "false";
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) throw InputError(excerpt(text) + " is not one of " + joined(words));
  return found - words.begin();
}

/// `words` are in the order of the enumeration.
template <class Section, class Choice>
Key::Reader choice_key(Choice Section::*member, const std::vector<std::string>& words) {
  return [=](std::string_view text, Draft& draft) {
    const std::size_t index = chosen_word(text, words);
    member_of(draft, member) = static_cast<Choice>(index);
    return words[index];
  };
}

Key::Reader flag_key(auto member) { return choice_key(member, {"false", "true"}); }

Key::Reader text_key(auto member) {
  return [=](std::string_view text, Draft& draft) { return member_of(draft, member) = text; };
}

std::string full_path(std::string_view text, const Draft& draft) {
  const char* const home = std::getenv("HOME");
  const auto path = text.starts_with("~/") && home != nullptr
                        ? std::filesystem::path(home) / text.substr(2)
                        : draft.folder / text;
  std::error_code error;
  const auto resolved = weakly_canonical(std::filesystem::current_path() / path, error);
  return error ? path : resolved;
}

std::string read_depths(std::string_view text, Draft& draft) {
  const std::vector<double> depths = read_axis(text);
  for (const double depth : depths) {
    draft.grid.depth.push_back(read_whole(fmt::format("{}", depth), 1, max_layers));
  }
  return list_text(depths);
}

std::string read_model_kind(std::string_view text, Draft& draft) {
  if (is_network(lowercase(text))) return draft.model.kind = lowercase(text);
  // A built model is the files NAME.so and NAME.ISA.so.
  if (text.ends_with(".so")) text.remove_suffix(3);
  draft.model.kind = full_path(text, draft);
  if (std::error_code error; !std::filesystem::exists(draft.model.kind + ".so", error)) {
    throw InputError(excerpt(text) + " is not linear, tanh, relu or the path of a built model");
  }
  return draft.model.kind;
}

std::string read_batch(std::string_view text, Draft& draft) {
  const bool full = lowercase(text) == "full";
  draft.paths.batch = full ? infinity : read_whole(text, 1, max_table_numbers);
  return full ? "full" : fmt::format("{}", draft.paths.batch);
}

Key parameter_key(const Parameter& parameter) {
  const auto read = [parameter](std::string_view text, Draft& draft) {
    const double x = read_real(text);
    if (x < parameter.min || x > parameter.max || (parameter.whole && x != std::floor(x))) {
      throw InputError(fmt::format("{} is not {}in [{}, {}]", x,
                                   parameter.whole ? "a whole number " : "", parameter.min,
                                   parameter.max));
    }
    return fmt::format("{}", draft.model.parameters[parameter.name] = x);
  };
  const std::string& name = parameter.name;
  if (name.empty() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != name.npos) {
    throw InputError("model.kind: the name of the parameter " + excerpt(name) +
                     " is not lower-case letters, digits and _");
  }
  return {"model." + name,
          fmt::format("{:.12g}", parameter.fallback),
          parameter.help,
          read,
          {scope::model, parameter.whole ? Axis::Type::whole : Axis::Type::real, name}};
}

constexpr std::uint64_t any_seed = std::numeric_limits<std::uint64_t>::max();

using enum Axis::Type;

std::vector<Key> keys_of_grid() {
  return {
      {"grid.eta", Key::required,
       "Step sizes. An axis lists numbers, lin(a, b, n), log(a, b, n) and ranges such as 2..6.",
       list_key(&GridSettings::eta, from_zero, read_axis)},
      {"grid.r", Key::required, "Radii of the ball around the start.",
       list_key(&GridSettings::r, above_zero, read_axis)},
      {"grid.N", Key::required, "Scales of the last layer at the start.",
       list_key(&GridSettings::N, above_zero, read_axis)},
      {"grid.gamma", Key::required, "Scales of the other layers at the start.",
       list_key(&GridSettings::gamma, above_zero, read_axis)},
      {"grid.depth", Key::required, "Numbers of layers.", read_depths},
      {"grid.r_unit", "absolute",
       "absolute; gamma: r is a multiple of gamma; or best: of the radius at which most is proved.",
       choice_key(&GridSettings::r_unit, {"absolute", "gamma", "best"})},
      {"grid.eta_unit", "absolute",
       "absolute, or sharpness: eta is a multiple of 1 / the Hessian's largest eigenvalue at w0.",
       choice_key(&GridSettings::eta_unit, {"absolute", "sharpness"})},
      {"grid.locate", "",
       "Refine eta_critical and eta_convergence until their 95% limits are within this share of "
       "them.",
       real_key(&GridSettings::locate, relative_limits)},
  };
}

std::vector<Key> keys_of_model() {
  return {
      {"model.kind",
       "linear",
       "linear, tanh, relu, or the path of a built model.",
       read_model_kind,
       {scope::data, word, "model"}},
      {"model.width",
       "4",
       "Units in a hidden layer.",
       whole_key(&ModelSettings::width, 1, max_weights),
       {scope::model, whole, "width"}},
      {"model.init",
       "constant",
       "The start: constant, random, gaussian, lecun, xavier, he, orthogonal, identity or file.",
       choice_key(&ModelSettings::init, {"constant", "random", "gaussian", "file", "lecun",
                                         "xavier", "he", "orthogonal", "identity"}),
       {scope::model, word, "start"}},
      {"model.spread",
       "2",
       "The random start draws entries from 1 to this times their scale.",
       real_key(&ModelSettings::spread, from_one),
       {scope::model, real, "spread of the start"}},
      {"model.seed",
       "1",
       "Seed of the starts that are drawn at random.",
       whole_key(&ModelSettings::seed, 0, any_seed),
       {scope::model, whole, "seed of the start"}},
      {"model.weights", "", "For init = file: a text file of the layers in order, row by row.",
       [](std::string_view text, Draft& draft) {
         return draft.weights_file = full_path(text, draft);
       }},
  };
}

std::vector<Key> keys_of_data() {
  return {
      {"data.law",
       "sphere",
       "The inputs: sphere, ball, gaussian, rademacher or file.",
       choice_key(&Data::law, {"sphere", "ball", "gaussian", "rademacher", "file"}),
       {scope::data, word, "law of the inputs"}},
      {"data.dim",
       "",
       "Number of inputs. Default: 4, or the table's.",
       whole_key(&Data::dim, 1, max_inputs),
       {scope::data, whole, "number of inputs"}},
      {"data.spectrum", "", "Mean square of each input, or one value for all. Default: 1.",
       list_key(&Data::spectrum, from_zero, read_reals)},
      {"data.decay",
       "0",
       "Multiplies the i-th value of the spectrum by i^(-decay).",
       real_key(&LawSettings::decay, from_zero),
       {scope::data, real, "decay of the spectrum"}},
      {"data.samples",
       "",
       "Draw a fixed table of this many rows from the built-in law.",
       whole_key(&LawSettings::samples, 1, max_table_numbers),
       {scope::data, whole, "number of samples"}},
      {"data.seed",
       "1",
       "Seed of the table that data.samples draws.",
       whole_key(&LawSettings::seed, 0, any_seed),
       {scope::data, whole, "seed of the table"}},
      {"data.noise",
       "0",
       "Deviation of a fresh normal added to the label of each draw. Needs paths.horizon.",
       real_key(&Data::noise, from_zero),
       {scope::data, real, "label noise"}},
      {"data.beta", "", "The true coefficients. Default: all 1/sqrt(dim).",
       list_key(&Data::beta, any_real, read_reals)},
      {"data.file", "", "For law = file: a table with one sample a row.",
       [](std::string_view text, Draft& draft) {
         return draft.table.file = full_path(text, draft);
       }},
      {"data.header", "auto", "Whether the table names its columns: auto, true or false.",
       choice_key(&TableSettings::header, {"auto", "true", "false"})},
      {"data.separator", "auto",
       "What parts the table's columns: auto, comma, semicolon, tab or space.",
       choice_key(&TableSettings::separator, {"auto", "comma", "semicolon", "tab", "space"})},
      {"data.decimal", "auto", "The table's decimal mark: auto, point or comma.",
       choice_key(&TableSettings::decimal, {"auto", "point", "comma"})},
      {"data.skip", "", "Lines above the table to pass over, such as a title.",
       [](std::string_view text, Draft& draft) {
         return std::to_string(*(draft.table.skip = read_whole(text, 0, max_table_numbers)));
       }},
      {"data.columns", "", "Input columns, by name or number from 1. Default: all but the target.",
       text_key(&TableSettings::columns)},
      {"data.target", "", "The column of labels. Default: none, and labels follow from beta.",
       text_key(&TableSettings::target)},
      {"data.labels",
       "exact",
       "For the linear network: exact, fitted to use the target's least-squares fit, or raw to "
       "take labels that it cannot fit, which needs paths.horizon.",
       choice_key(&TableSettings::labels, {"exact", "fitted", "raw"}),
       {scope::data, word, "labels"}},
      {"data.standardize",
       "false",
       "Give the inputs and the target mean 0 and variance 1.",
       flag_key(&TableSettings::standardize),
       {scope::data, word, "standardised"}},
  };
}

std::vector<Key> keys_of_paths() {
  return {
      {"paths.count", "1000", "Paths per ensemble; 0 computes the constants only.",
       whole_key(&PathSettings::count, 0, max_paths)},
      {"paths.seed",
       "1",
       "Seed of the paths' noise.",
       whole_key(&PathSettings::seed, 0, any_seed),
       {scope::paths, whole, "seed of the noise"}},
      {"paths.dynamics",
       "sde",
       "sde for equation (2), or sgd for iteration (1).",
       choice_key(&PathSettings::dynamics, {"sde", "sgd"}),
       {scope::paths, word, "dynamics"}},
      {"paths.batch",
       "1",
       "Draws in a mini-batch, or full for the exact gradient.",
       read_batch,
       {scope::batch, size, "batch size"}},
      {"paths.momentum",
       "0",
       "Heavy-ball momentum of SGD.",
       real_key(&PathSettings::momentum, momenta),
       {scope::momentum, real, "momentum"}},
      {"paths.horizon",
       "",
       "Stop every path at this time. Default: none.",
       real_key(&PathSettings::horizon, above_zero),
       {scope::paths, real, "horizon"}},
      {"paths.horizon_unit",
       "time",
       "time, or steps for SGD, whose step k is the time k eta.",
       choice_key(&PathSettings::horizon_unit, {"time", "steps"}),
       {scope::paths, word, "unit of the horizon"}},
      {"paths.measure", "false",
       "Also store the final loss, sharpness and rate, and the times to converge and to exit.",
       flag_key(&PathSettings::measure)},
      {"paths.scheme", "trapezoid", "The SDE's integrator: trapezoid, or euler for reference.",
       choice_key(&PathSettings::scheme, {"trapezoid", "euler"})},
      {"paths.step", "1", "Multiplies the integrator's step.",
       real_key(&PathSettings::step, step_factors)},
      {"paths.budget", "1", "Multiplies the budget of a path that never settles.",
       real_key(&PathSettings::budget, budget_factors)},
      {"paths.tolerance",
       "1e-12",
       "A path has converged once f <= tolerance * f(w0).",
       real_key(&PathSettings::tolerance, tolerances),
       {scope::paths, real, "tolerance"}},
      {"paths.stop_on_exit", "false", "Leave a path once it is outside the largest ball.",
       flag_key(&PathSettings::stop_on_exit)},
      {"paths.check", "false", "Estimate the error from the step by repeating paths at half of it.",
       flag_key(&PathSettings::check)},
      {"paths.rare", "false", "Also estimate exit probabilities too small to count.",
       flag_key(&PathSettings::rare)},
      {"paths.precision", "0",
       "Stop an ensemble once its 95% limits have this half-width; 0 runs every path.",
       real_key(&PathSettings::precision, half_widths)},
  };
}

}  // namespace

const std::vector<Key>& sweep_keys() {
  static const std::vector<Key> keys = [] {
    std::vector<Key> all;
    for (const auto& section : {keys_of_grid(), keys_of_model(), keys_of_data(), keys_of_paths()}) {
      all.insert(all.end(), section.begin(), section.end());
    }
    return all;
  }();
  return keys;
}

std::vector<Key> sweep_keys(const ModelKeys& declared) {
  std::vector<Key> keys = sweep_keys();
  for (const std::string& name : declared.unused) {
    const auto key = std::ranges::find(keys, name, &Key::name);
    const bool may_be_unused = name == "grid.N" || name == "grid.gamma" || name == "grid.depth" ||
                               name.starts_with("model.") || name.starts_with("data.");
    if (key == keys.end() || !may_be_unused || name == "model.kind") {
      throw InputError("model.kind: " + excerpt(name) +
                       " is not a key that a model can leave unused");
    }
    if (key->fallback == Key::required) key->fallback = "1";
  }
  for (const Parameter& parameter : declared.parameters) {
    Key key = parameter_key(parameter);
    if (std::ranges::count(keys, key.name, &Key::name) > 0) {
      throw InputError(
          fmt::format("model.kind: the model declares {}, which exists already", key.name));
    }
    keys.insert(std::ranges::find(keys, "data.law", &Key::name), std::move(key));
  }
  return keys;
}

const Key& key_named(std::string_view name, const std::vector<Key>& keys) {
  std::vector<std::string> names;
  for (const Key& key : keys) {
    if (lowercase(key.name) == lowercase(name)) return key;
    names.push_back(key.name);
  }
  const auto nearest = nearest_word(name, names);
  throw InputError("unknown key " + excerpt(name) +
                   (nearest ? "; the nearest is " + *nearest : "; sgdphase --help lists the keys"));
}

std::string list_text(const std::vector<double>& values) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const double value : values) items.push_back(fmt::format("{}", value));
  return joined(items);
}

}  // namespace sgdphase
