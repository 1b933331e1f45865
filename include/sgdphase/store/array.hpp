#pragma once

#include <span>

#include "sgdphase/numeric/shape.hpp"
#include "sgdphase/store/hdf5.hpp"

namespace sgdphase {

/// A variable with its named axes. The values of a run of items lie item by item, as in
/// Shape::positions().
class Array {
 public:
  Array(const hdf5::File& file, const std::string& name);

  const Shape& shape() const { return shape_; }
  hdf5::Variable& variable() { return variable_; }
  const hdf5::Variable& variable() const { return variable_; }

  std::vector<double> read(const Shape& items, Count first, Count count) const;
  /// Items that share a position must have the same value for it.
  void write(const Shape& items, Count first, Count count, const std::vector<double>& values);

 private:
  hdf5::Variable variable_;
  Shape shape_;
};

/// One checksum an item, as docs/file-format.md defines it.
struct Checksums {
  static constexpr Count unwritten = -1;
  /// What a keyword on an axis counts as.
  static double number_of(std::string_view word);

  explicit Checksums(Count items) : sums(items) {}
  /// Folds into each checksum its item's equal share of the values.
  void fold(std::span<const double> values);

  std::vector<Count> sums;
};

}  // namespace sgdphase
