#pragma once

#include <string>
#include <vector>

#include "sgdphase/grid/grid.hpp"
#include "sgdphase/store/hdf5.hpp"

namespace sgdphase {

/// How a sweep differs from the one stored in a result file.
struct Changes {
  /// Each names a key whose change would alter the meaning of stored results, or drop some.
  std::vector<std::string> conflicts;
  bool grown = false;  ///< More grid values or more paths.
  /// For each site, η and r of the sweep, its position in the file, or −1 if it is new.
  std::vector<Count> old_site;
  std::vector<Count> old_eta;
  std::vector<Count> old_radius;
};

Changes compare_sweeps(const hdf5::File& stored, const Grid& grid);

}  // namespace sgdphase
