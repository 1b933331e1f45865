#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "sgdphase/models/mlp/activation.hpp"
#include "sgdphase/models/mlp/layered_loss.hpp"
#include "sgdphase/models/network.hpp"
#include "sgdphase/problem/setup.hpp"

namespace sgdphase {

/// Returns `data`, or throws InputError if it is not a table.
const Data& table_for_network(const Data& data);

/// ℓ_i = (W_L φ(⋯ φ(W_1 x_i)) − y_i)² on the rows of a table. A SampleLoss.
template <class Phi>
class Mlp {
 public:
  using Activation = Phi;

  Mlp(const ModelSettings& settings, const Data& data, Site site)
      : data_(table_for_network(data)),
        shape_{data.dim, settings.width, site.depth},
        start_(network_start(settings, data.dim, site)) {}

  const Data& data() const { return data_; }
  NetworkShape shape() const { return shape_; }
  const std::vector<double>& start() const { return start_; }
  LayeredLoss layered() const { return {shape_, data_, activation_of<Phi>}; }
  Count samples() const { return data_.samples(); }
  Count scratch_size() const { return Count{shape_.width} * (shape_.depth - 1); }

  template <class T>
  T loss(std::span<const T> w, Count sample, std::span<T> gradient, std::span<T> scratch) const;

 protected:
  template <class T, class Input>
  void forward(const T* W, std::span<const Input> input, T* output) const {
    for (int k = 0; k < shape_.width; ++k) output[k] = dot(W + k * input.size(), input);
    for (int k = 0; k < shape_.width; ++k) output[k] = Activation::value(output[k]);
  }

  template <class T, class Input>
  static T dot(const T* row, std::span<const Input> input) {
    T sum = 0.0;
    for (std::size_t j = 0; j < input.size(); ++j) sum += row[j] * input[j];
    return sum;
  }

  const Data& data_;
  NetworkShape shape_;
  std::vector<double> start_;
};

template <class Phi>
template <class T>
T Mlp<Phi>::loss(std::span<const T> w, Count sample, std::span<T> gradient,
                 std::span<T> scratch) const {
  const Count q = shape_.width;
  const int last = shape_.depth - 1;
  const auto x = data_.input(sample);
  const auto weights = [&](int layer) { return &w[shape_.offset(layer)]; };
  // A layer's output h, which the backward pass replaces by u = ∂ℓ/∂z once it has used it.
  const auto units = [&](int layer) { return &scratch[layer * q]; };
  const auto input_of = [&](int layer) { return std::span<const T>(units(layer - 1), q); };

  if (last > 0) forward(weights(0), x, units(0));
  for (int layer = 1; layer < last; ++layer) forward(weights(layer), input_of(layer), units(layer));
  const T residual =
      (last > 0 ? dot(weights(last), input_of(last)) : dot(weights(0), x)) - data_.labels[sample];

  const T top = 2.0 * residual;
  const T* u = &top;
  for (int layer = last; layer > 0; --layer) {
    const T* W = weights(layer);
    T* dW = &gradient[shape_.offset(layer)];
    T* h = units(layer - 1);
    for (Count j = 0, rows = shape_.rows(layer); j < q; ++j) {
      const T output = h[j];
      T pulled = 0.0;
      for (Count k = 0; k < rows; ++k) {
        pulled += u[k] * W[k * q + j];
        dW[k * q + j] = u[k] * output;
      }
      h[j] = pulled * Activation::slope(output);
    }
    u = h;
  }
  for (Count k = 0; k < shape_.rows(0); ++k) {
    const T factor = u[k];
    std::ranges::transform(x, &gradient[k * x.size()], [&](double x_j) { return factor * x_j; });
  }
  return residual * residual;
}

}  // namespace sgdphase
