#pragma once

#include "sgdphase/models/tanh/tanh_network.hpp"
#include "sgdphase/numeric/pack_product.hpp"
#include "sgdphase/paths/sample_pass.hpp"

namespace sgdphase {

/// The generic pass writes out each sample's gradient, and so streams every weight through the
/// cache several times a sample. This one takes a chunk of samples at a time, as matrix products.
template <>
class SamplePass<TanhNetwork, Pack> {
 public:
  explicit SamplePass(const TanhNetwork& model)
      : data_(model.data()), shape_(model.shape()), start_(model.start()) {
    for (int l = 0; l < shape_.depth; ++l) {
      const Buffer<Pack> outputs(chunk * shape_.rows(l));
      layers_.push_back({Buffer<Pack>(chunk * shape_.columns(l)), outputs, outputs});
    }
    weighted_.resize(chunk * shape_.width);
  }

  template <std::size_t Sets>
  SampleTotals<Pack> operator()(const Buffer<Pack>& w, const std::array<const Pack*, Sets>& z,
                                Buffer<Pack>& gradient, std::array<Buffer<Pack>, 2>& noise) {
    SampleTotals<Pack> totals;
    for (first_ = 0; first_ < data_.samples(); first_ += chunk) {
      count_ = std::min<Count>(chunk, data_.samples() - first_);
      forward(w);
      backward(w, totals);
      add_gradients(nullptr, gradient);
      for (std::size_t s = 0; s != Sets; ++s) add_gradients(z[s], noise[s]);
    }
    return totals;
  }

 private:
  static constexpr Count chunk = 16;

  /// One sample of the chunk a row.
  struct Layer {
    Buffer<Pack> input;   ///< h
    Buffer<Pack> output;  ///< Wh going forward, then u = ∂ℓ/∂(Wh).
    Buffer<Pack> moved;   ///< (W − W⁰)h
  };

  void forward(const Buffer<Pack>& w) {
    std::copy_n(data_.input(first_).data(), count_ * shape_.dim, layers_[0].input.begin());
    for (int l = 0; l < shape_.depth; ++l) {
      auto& [h, output, moved] = layers_[l];
      const int rows = shape_.rows(l);
      const int columns = shape_.columns(l);
      multiply_packs<Pack>({count_, columns, rows}, {h.data(), columns},
                           {&w[shape_.offset(l)], 1, columns}, {output.data(), rows});
      multiply_packs<double>({count_, columns, rows}, {h.data(), columns},
                             {&start_[shape_.offset(l)], 1, columns}, {moved.data(), rows});
      for (int k = 0; k < count_ * rows; ++k) moved[k] = output[k] - moved[k];
      if (l + 1 == shape_.depth) return;
      for (int k = 0; k < count_ * rows; ++k) layers_[l + 1].input[k] = tanh(output[k]);
    }
  }

  void backward(const Buffer<Pack>& w, SampleTotals<Pack>& totals) {
    Buffer<Pack>& top = layers_.back().output;
    for (int i = 0; i < count_; ++i) top[i] = 2.0 * (top[i] - data_.labels[first_ + i]);
    for (int l = shape_.depth - 1; l > 0; --l) {
      const int q = shape_.width;
      Buffer<Pack>& u = layers_[l - 1].output;
      multiply_packs<Pack>({count_, shape_.rows(l), q}, {layers_[l].output.data(), shape_.rows(l)},
                           {&w[shape_.offset(l)], q}, {u.data(), q});
      for (int k = 0; k < count_ * q; ++k) u[k] *= 1.0 - square(layers_[l].input[k]);
    }
    for (int i = 0; i < count_; ++i) {
      Pack squared_gradient = 0.0;
      Pack radial = 0.0;
      for (int l = 0; l < shape_.depth; ++l) {
        const int rows = shape_.rows(l);
        const Pack* const u = &layers_[l].output[i * rows];
        const Pack* const h = &layers_[l].input[i * shape_.columns(l)];
        squared_gradient += dot(u, u, rows) * dot(h, h, shape_.columns(l));
        radial += dot(u, &layers_[l].moved[i * rows], rows);
      }
      totals.add(0.25 * square(top[i]), squared_gradient, radial);
    }
  }

  /// The chunk's share of Σ_i weight_i u_i h_iᵀ; without weights, of the plain sum.
  void add_gradients(const Pack* weights, Buffer<Pack>& sum) {
    for (int l = 0; l < shape_.depth; ++l) {
      const int rows = shape_.rows(l);
      const int columns = shape_.columns(l);
      const Pack* u = layers_[l].output.data();
      if (weights != nullptr) {
        for (int i = 0, k = 0; i < count_; ++i) {
          for (; k < (i + 1) * rows; ++k) weighted_[k] = weights[first_ + i] * u[k];
        }
        u = weighted_.data();
      }
      multiply_packs<Pack>({columns, count_, rows}, {layers_[l].input.data(), 1, columns},
                           {u, rows}, {&sum[shape_.offset(l)], 1, columns}, first_ > 0);
    }
  }

  const Data& data_;
  NetworkShape shape_;
  const std::vector<double>& start_;
  std::vector<Layer> layers_;
  Buffer<Pack> weighted_;
  Count first_ = 0;  ///< The chunk's first sample.
  int count_ = 0;
};

}  // namespace sgdphase
