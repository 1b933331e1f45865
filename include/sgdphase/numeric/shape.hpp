#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sgdphase/numeric/basics.hpp"

namespace sgdphase {

/// The named dimensions of an array, whose positions count in C order.
class Shape {
 public:
  struct Dimension {
    std::string name;
    Count length = 1;
    Count stride = 1;

    Count index(Count position) const { return position / stride % length; }
    bool operator==(const Dimension&) const = default;
  };

  /// Appends a dimension, which becomes the fastest.
  void add(std::string name, Count length);

  Count size() const { return size_; }
  const std::vector<Dimension>& dimensions() const { return dimensions_; }
  std::vector<std::string> names() const;
  /// Null if there is none of this name.
  const Dimension* find(std::string_view name) const;

  /// The dimensions that `other` lacks.
  Shape without(const Shape& other) const;
  /// Whether the dimensions of `items` come first here, so that each item owns one block.
  bool starts_with(const Shape& items) const;
  /// The positions here that belong to each of `count` positions of `items`, from `first` on. Items
  /// share positions along dimensions that this lacks, and own all of those that they lack.
  std::vector<Count> positions(const Shape& items, Count first, Count count) const;

  bool operator==(const Shape&) const = default;

 private:
  std::vector<Count> project(const Shape& items, Count first, Count count) const;

  std::vector<Dimension> dimensions_;
  Count size_ = 1;
};

}  // namespace sgdphase
