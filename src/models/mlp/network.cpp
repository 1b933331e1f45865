#include "sgdphase/models/mlp/network.hpp"

#include "sgdphase/problem/input_error.hpp"

namespace sgdphase {

const Data& table_for_network(const Data& data) {
  if (data.law != Law::file) {
    throw InputError(
        "data.law: the tanh and relu networks train on a table; set data.samples to draw one, or "
        "data.law = file, data.file and data.target");
  }
  return data;
}

}  // namespace sgdphase
