#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "sgdphase/config/spec.hpp"
#include "sgdphase/config/table_settings.hpp"

namespace sgdphase {

/// The keys that shape a built-in law, or draw a table from it.
struct LawSettings {
  double decay = 0;   ///< The spectrum is multiplied by i^(−decay), with i from 1.
  Count samples = 0;  ///< Rows to draw; 0 keeps the law itself.
  std::uint64_t seed = 1;
};

/// A sweep whose keys are read one by one, before they are checked together and files are opened.
struct Draft : Spec {
  TableSettings table;
  LawSettings law;
  std::string weights_file;
  std::filesystem::path folder;  ///< What a relative path in the next key starts from.
};

struct Key {
  /// Checks a value, stores it in the draft and returns its canonical text. Throws InputError.
  using Reader = std::function<std::string(std::string_view, Draft&)>;

  std::string name;
  std::string fallback;  ///< The default, or `required`; empty if the key may go without a value.
  std::string help;
  Reader read;

  static constexpr const char* required = "required";
};

/// Every key of a sweep. Help, validation and the stored sweep all follow from this list.
const std::vector<Key>& sweep_keys();

/// The key of this full name, in any letter case. Throws InputError, naming the nearest key.
const Key& key_named(std::string_view name);

/// Whether model.kind is one of the paper's layered networks, and not a user's model.
bool is_network(std::string_view kind);

/// The shortest text that reads back as the same list.
std::string list_text(const std::vector<double>& values);

}  // namespace sgdphase
