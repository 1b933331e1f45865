#pragma once

#include <numeric>
#include <vector>

#include "sgdphase/simd/lanewise.hpp"

namespace sgdphase {

/// Where a kernel keeps each weight. Places that no weight has are padding, and stay 0.
struct Layout {
  std::vector<double> start;  ///< w0
  std::vector<Count> slots;   ///< The place of each entry of w0.
  Count size = 0;             ///< The number of places: whole packs.

  template <class T>
  static Layout plain(const std::vector<double>& start) {
    Layout layout{start, std::vector<Count>(start.size()), padded<T>(std::ssize(start))};
    std::iota(layout.slots.begin(), layout.slots.end(), 0);
    return layout;
  }

  /// The slots that hold no weight.
  std::vector<Count> padding() const {
    std::vector<bool> used(size);
    for (const Count slot : slots) used[slot] = true;
    std::vector<Count> unused;
    for (Count slot = 0; slot < size; ++slot) {
      if (!used[slot]) unused.push_back(slot);
    }
    return unused;
  }

  Buffer<double> stored_start() const {
    Buffer<double> stored(size);
    for (std::size_t k = 0; k < start.size(); ++k) stored[slots[k]] = start[k];
    return stored;
  }
};

/// ‖w − w0‖², from Layout::stored_start(). It goes backwards, to begin with the weights that a step
/// left in the nearest cache.
template <class T>
[[gnu::flatten]] T squared_distance(const T* w, const Buffer<double>& start) {
  return sum_over_packs<T>(std::ssize(start), [&](Count from_end) {
    const Count k = std::ssize(start) - padded<T>(1) - from_end;
    if constexpr (std::is_same_v<T, double>) {
      return square(pack_at(w + k) - pack_at(&start[k]));
    } else {
      return square(w[k] - start[k]);
    }
  });
}

}  // namespace sgdphase
