#include "sgdphase/models/mlp/tanh_network.hpp"

#include "sgdphase/problem/input_error.hpp"

namespace sgdphase {

TanhNetwork::TanhNetwork(const ModelSettings& settings, const Data& data, Site site)
    : data_(data),
      shape_{data.dim, settings.width, site.depth},
      start_(network_start(settings, data.dim, site)) {
  if (data.law != Law::file) {
    throw InputError(
        "data.law: the tanh network trains on a table; set data.law = file, data.file and "
        "data.target");
  }
}

}  // namespace sgdphase
