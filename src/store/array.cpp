#include "sgdphase/store/array.hpp"

#include <boost/crc.hpp>

#include <algorithm>

#include "sgdphase/numeric/hash.hpp"

namespace sgdphase {

Array::Array(const hdf5::File& file, const std::string& name) : variable_(file.variable(name)) {
  const std::vector<std::string> axes = file.axes_of(variable_);
  for (std::size_t k = 0; k < axes.size(); ++k) shape_.add(axes[k], variable_.shape()[k]);
}

std::vector<double> Array::read(const Shape& items, Count first, Count count) const {
  if (shape_.starts_with(items)) {
    const Count each = shape_.size() / items.size();
    return variable_.read<double>(first * each, count * each);
  }
  const std::vector<Count> positions = shape_.positions(items, first, count);
  const auto [low, high] = std::ranges::minmax(positions);
  const std::vector<double> stored = variable_.read<double>(low, high - low + 1);
  std::vector<double> values(positions.size());
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = stored[positions[k] - low];
  return values;
}

void Array::write(const Shape& items, Count first, Count count, const std::vector<double>& values) {
  if (shape_.starts_with(items)) {
    return variable_.write(first * (shape_.size() / items.size()), values);
  }
  std::vector<std::pair<Count, double>> placed;
  placed.reserve(values.size());
  for (const Count position : shape_.positions(items, first, count)) {
    placed.emplace_back(position, values[placed.size()]);
  }
  std::ranges::stable_sort(placed, {}, &std::pair<Count, double>::first);
  // Only whole runs are written, since the gaps between them belong to other ranks.
  for (auto next = placed.begin(); next != placed.end();) {
    const Count start = next->first;
    std::vector<double> run;
    for (; next != placed.end() && next->first <= start + std::ssize(run); ++next) {
      if (next->first == start + std::ssize(run)) run.push_back(next->second);
    }
    variable_.write(start, run);
  }
}

double Checksums::number_of(std::string_view word) {
  boost::crc_32_type crc;
  crc.process_bytes(word.data(), word.size());
  return crc.checksum();
}

void Checksums::fold(std::span<const double> values) {
  const std::size_t each = values.size() / sums.size();
  auto value = values.begin();
  for (Count& sum : sums) {
    for (std::size_t k = 0; k < each; ++k) sum = hash_with(sum, *value++);
  }
}

}  // namespace sgdphase
