#include "sgdphase/store/result_file.hpp"

#include <numeric>

#include "sgdphase/numeric/hash.hpp"

namespace sgdphase {
namespace {

constexpr Count no_checksum = -1;

hdf5::Type stored_type(const Encoding& encoding) {
  if (encoding.type == Encoding::real) return hdf5::Type::real;
  return encoding.type == Encoding::count ? hdf5::Type::count : hdf5::Type::flag;
}

void describe_flags(hdf5::Variable& variable, const Encoding& encoding) {
  std::vector<double> values;
  for (const auto& [value, name] : meanings_of(encoding)) values.push_back(value);
  variable.set("flag_values", hdf5::Type::flag, values);
  variable.set("flag_meanings", encoding.meanings);
}

/// One checksum an item, over its equal share of the rows of each of `parts`.
std::vector<Count> field_checksums(Count items, std::initializer_list<const Columns*> parts) {
  std::vector<Count> sums(items);
  for (const Columns* part : parts) {
    for (const std::vector<double>& column : part->values) {
      auto value = column.begin();
      for (Count& sum : sums) {
        for (Count k = std::ssize(column) / items; k > 0; --k) sum = hash_with(sum, *value++);
      }
    }
  }
  return sums;
}

std::vector<Count> where_complete(std::vector<Count> sums, const std::vector<bool>& complete) {
  for (std::size_t k = 0; k < sums.size(); ++k) sums[k] = complete[k] ? sums[k] : no_checksum;
  return sums;
}

Count tally_checksum(std::span<const Count> words) {
  return std::accumulate(words.begin(), words.end(), std::uint64_t{0}, hash_with<Count>);
}

void write_origins(ResultFile results, const Grid& grid) {
  const auto write_level = [&](Level level, Count size, double Cell::*member, auto value) {
    Columns columns(grid.spec().paths, level);
    Cell cell;
    for (Count k = 0; k < size; ++k) {
      cell.*member = value(k);
      columns.append(cell);
    }
    results.write(0, columns);
  };
  const Axes& axes = grid.spec().grid;
  write_level(Level::radius, axes.gamma.size() * grid.radii, &Cell::r, [&](Count k) {
    return grid.radius(k / grid.radii * axes.N.size() * grid.radii + k % grid.radii);
  });
  Columns sites(grid.spec().paths, Level::site);
  for (Count k = 0; k < grid.sites; ++k)
    sites.append({.f0 = grid.loss(k), .sharpness = grid.sharpness(k)});
  results.write(0, sites);
  write_level(Level::eta, grid.ensembles(), &Cell::eta, [&](Count k) { return grid.eta(k); });
}

}  // namespace

void ResultFile::lay_out(hdf5::File& file, const Grid& grid) {
  using enum hdf5::Type;
  const Axes& axes = grid.spec().grid;
  const bool relative_eta = axes.eta_unit == EtaUnit::sharpness;
  const bool relative_r = axes.r_unit == RadiusUnit::gamma;
  file.add_axis("depth", "number of layers", count, {axes.depth.begin(), axes.depth.end()});
  file.add_axis("gamma", "scale of the hidden layers", real, axes.gamma);
  file.add_axis("N", "scale of the last layer", real, axes.N);
  file.add_axis("eta", relative_eta ? "learning rate times sharpness" : "learning rate", real,
                axes.eta);
  file.add_axis("r", relative_r ? "radius of the ball over gamma" : "radius of the ball", real,
                axes.r);
  for (const Field* field : fields_of(grid.spec().paths)) {
    auto variable = file.add_variable(field->name, field->long_name, stored_type(field->encoding),
                                      axes_of(field->level), field->encoding.blank);
    if (field->encoding.type == Encoding::flag) describe_flags(variable, field->encoding);
  }

  std::vector<double> words(grid.tally_words() + 1);
  std::iota(words.begin(), words.end(), 0);
  file.add_axis("word", "position in a tally (for resuming)", count, words);
  auto tally_axes = axes_of(Level::ensemble);
  tally_axes.emplace_back("word");
  file.add_variable("tally", "exact sums over the paths (for resuming)", count, tally_axes, 0);
  file.add_variable("ball_checksum", "checksum of a ball (for resuming)", count,
                    axes_of(Level::ball), no_checksum);
  file.add_variable("ensemble_checksum", "checksum of an ensemble (for resuming)", count,
                    axes_of(Level::ensemble), no_checksum);
  write_origins({file, grid.spec().paths}, grid);
}

Count ResultFile::bytes_needed(const GridSize& size, const PathSettings& settings) {
  constexpr Count metadata = 64'000;
  const Count words = std::ssize(Tally(settings, size.radii).words());
  Count bytes = metadata + sizeof(Count) * (size.balls() + size.ensembles() * (words + 2));
  for (const Field* field : fields_of(settings)) {
    Count values = size.sites;
    for (const std::string& axis : axes_of(field->level)) {
      values *= axis == "eta" ? size.etas : axis == "r" ? size.radii : 1;
    }
    bytes += values * (field->encoding.type == Encoding::flag ? 1 : sizeof(double));
  }
  return bytes;
}

ResultFile::ResultFile(const hdf5::File& file, const PathSettings& settings) : settings_(settings) {
  std::vector<std::string> names{"tally", "ball_checksum", "ensemble_checksum"};
  for (const Field* field : fields_of(settings)) names.emplace_back(field->name);
  for (const std::string& name : names) variables_.emplace(name, file.variable(name));
  size_ = {file.variable("f0").size(), file.variable("eta").size(), file.variable("r").size()};
  words_ = file.variable("word").size() - 1;
}

void ResultFile::write(Count first, const Columns& columns) {
  for (std::size_t k = 0; k < columns.fields.size(); ++k) {
    variables_.at(columns.fields[k]->name).write(first, columns.values[k]);
  }
}

void ResultFile::write(const BallRecords& records) {
  const auto sums = field_checksums(std::ssize(records.complete), {&records.balls});
  write(records.first, records.balls);
  variables_.at("ball_checksum").write(records.first, where_complete(sums, records.complete));
}

void ResultFile::write(const EnsembleRecords& records) {
  const auto sums =
      field_checksums(std::ssize(records.complete), {&records.ensembles, &records.cells});
  write_tallies(records.first, records.tallies);
  write(records.first, records.ensembles);
  write(records.first * size_.radii, records.cells);
  variables_.at("ensemble_checksum").write(records.first, where_complete(sums, records.complete));
}

void ResultFile::write(const Checkpoint& checkpoint) {
  write_tallies(checkpoint.ensemble, checkpoint.tally);
}

void ResultFile::write_tallies(Count first, std::span<const Count> words) {
  std::vector<Count> rows;
  for (; !words.empty(); words = words.subspan(words_)) {
    rows.insert(rows.end(), words.begin(), words.begin() + words_);
    rows.push_back(tally_checksum(words.first(words_)));
  }
  variables_.at("tally").write(first * (words_ + 1), rows);
}

std::vector<Count> ResultFile::read_tallies(Count first, Count count) const {
  const auto rows = variables_.at("tally").read<Count>(first * (words_ + 1), count * (words_ + 1));
  std::vector<Count> words(count * words_);
  for (Count k = 0; k < count; ++k) {
    const auto row = std::span(rows).subspan(k * (words_ + 1), words_ + 1);
    if (row.back() == tally_checksum(row.first(words_))) {
      std::ranges::copy(row.first(words_), words.begin() + k * words_);
    }
  }
  return words;
}

std::vector<double> ResultFile::read(const std::string& name, Count first, Count count) const {
  return variables_.at(name).read<double>(first, count);
}

Columns ResultFile::read(Level level, Count first, Count count) const {
  Columns columns(settings_, level);
  for (std::size_t k = 0; k < columns.fields.size(); ++k) {
    columns.values[k] = read(columns.fields[k]->name, first, count);
  }
  return columns;
}

ResultFile::Contents ResultFile::verify() const {
  Contents contents{ResumeState::nothing(size_)};
  const auto for_each_intact = [&](const char* name, Count first, const std::vector<Count>& sums,
                                   auto keep) {
    const auto written = variables_.at(name).read<Count>(first, std::ssize(sums));
    for (Count k = 0; k < std::ssize(sums); ++k) {
      if (written[k] == sums[k]) {
        keep(k);
      } else if (written[k] != no_checksum) {
        ++contents.damaged;
      }
    }
  };
  const Count fields = std::ssize(fields_of(settings_));
  for_each_batch(size_.balls(), fields, [&](Count first, Count count) {
    const Columns balls = read(Level::ball, first, count);
    for_each_intact("ball_checksum", first, field_checksums(count, {&balls}),
                    [&](Count k) { contents.intact.balls[first + k] = enclosure_in(balls, k); });
  });
  for_each_batch(size_.ensembles(), fields * size_.radii, [&](Count first, Count count) {
    const Columns ensembles = read(Level::ensemble, first, count);
    const Columns cells = read(Level::cell, first * size_.radii, count * size_.radii);
    for_each_intact("ensemble_checksum", first, field_checksums(count, {&ensembles, &cells}),
                    [&](Count k) { contents.intact.done[first + k] = true; });
  });
  // A rank can be killed between reporting a ball and writing it, while others use it.
  for (Count ball = 0; ball < size_.balls(); ++ball) {
    if (contents.intact.balls[ball]) continue;
    std::fill_n(contents.intact.done.begin() + ball / size_.radii * size_.etas, size_.etas, false);
  }
  return contents;
}

}  // namespace sgdphase
