#include "sgdphase/store/result_reader.hpp"

#include <fmt/core.h>

#include "sgdphase/problem/input_error.hpp"
#include "sgdphase/store/product_file.hpp"

namespace sgdphase {
namespace {

/// The settings that decide which fields a file has.
PathSettings settings_shown_by(const hdf5::File& file) {
  PathSettings settings;
  settings.check = file.has("step_matters");
  settings.rare = file.has("exit_rare");
  settings.measure = file.has("final_rate");
  if (file.has("n_at_horizon")) settings.horizon = 1;
  return settings;
}

/// Called in a handler, so that any failure to read becomes one kind of message.
[[noreturn]] void refuse_as_damaged(const std::filesystem::path& path) try {
  throw;
} catch (const InputError&) {
  throw;
} catch (const std::exception& error) {
  throw InputError(fmt::format("{}: the file is damaged ({})", path.string(), error.what()));
}

}  // namespace

ResultReader::ResultReader(const std::filesystem::path& path) try
    : path_(path),
      file_(open_product(path, "sweep")),
      settings_(settings_shown_by(file_)),
      results_(file_, settings_) {
  Count stride = cells();
  for (const std::string& name : axes_of(Level::cell)) {
    const hdf5::Variable axis = file_.variable(name);
    stride /= std::max<Count>(axis.size(), 1);
    axes_.push_back({name, axis.read<double>(), stride});
  }
  if (stride != 1 || file_.variable("done").size() != cells()) {
    throw std::runtime_error("its axes and variables differ in length");
  }
  contents_ = results_.verify();
} catch (...) {
  refuse_as_damaged(path);
}

const Field* ResultReader::field(std::string_view name) const {
  for (const Field* field : fields()) {
    if (field->name == name) return field;
  }
  return nullptr;
}

std::vector<double> ResultReader::read(const Field& field, Count first, Count count) const try {
  std::vector<Count> positions(count);
  for (Count k = 0; k < count; ++k) positions[k] = position(field.level, first + k);
  const auto [low, high] = std::ranges::minmax(positions);
  const std::vector<double> stored = results_.read(field.name, low, high - low + 1);
  std::vector<double> values(count);
  std::ranges::transform(positions, values.begin(), [&, low = low](Count at) {
    return intact(field.level, at) ? stored[at - low] : field.encoding.blank;
  });
  return values;
} catch (...) {
  refuse_as_damaged(path_);
}

std::string ResultReader::warning() const {
  if (contents_.damaged == 0) return "";
  return fmt::format(
      "Warning: {}: {} record(s) are damaged or being written, and count as not computed; sgdphase "
      "run mends them\n",
      path_.string(), contents_.damaged);
}

Count ResultReader::position(Level level, Count cell) const {
  const auto [sites, etas, radii] = results_.size();
  switch (level) {
    case Level::radius:
      return axes_[1].position(cell) * radii + cell % radii;  // (gamma, r)
    case Level::site:
      return cell / radii / etas;
    case Level::ball:
    case Level::critical:
      return cell / radii / etas * radii + cell % radii;
    case Level::eta:
    case Level::ensemble:
      return cell / radii;
    case Level::cell:
      break;
  }
  return cell;
}

bool ResultReader::intact(Level level, Count position) const {
  const ResumeState& stored = contents_.intact;
  if (level == Level::ball) return stored.balls[position].has_value();
  if (level == Level::ensemble) return stored.done[position];
  return level != Level::cell || stored.done[position / results_.size().radii];
}

}  // namespace sgdphase
