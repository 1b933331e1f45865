#pragma once

#include <vector>

#include "sgdphase/ensemble/simulator.hpp"
#include "sgdphase/models/mlp/is_mlp.hpp"
#include "sgdphase/models/network.hpp"

namespace sgdphase {

/// A table with fewer rows than columns, in an orthonormal basis of its rows' span. A network's
/// first layer moves only within that span, so its paths are those of a network with fewer inputs.
class RowSpan {
 public:
  /// The data must outlive this, and this every kernel that it loads.
  explicit RowSpan(const Data& data) : data_(data) {}

  /// Gives `model` the kernel of that smaller network, and the way back to the model's weights.
  /// Not if it would be no faster, or if rounding could decide on which side of a kink w0 lies.
  void reduce(const ModelSettings& settings, NetworkShape shape, const std::vector<double>& w0,
              PathModel& model);

 private:
  void find_basis();

  const Data& data_;
  std::vector<double> basis_;  ///< One vector after another; found when first needed.
  Data reduced_;
};

}  // namespace sgdphase
