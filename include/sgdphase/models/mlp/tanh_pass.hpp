#pragma once

#include "sgdphase/kernel/sample_pass.hpp"
#include "sgdphase/models/mlp/tanh_network.hpp"
#include "sgdphase/simd/pack_product.hpp"

namespace sgdphase {

/// The generic pass writes out each sample's gradient, and so streams every weight through the
/// cache several times a sample. This one takes a chunk of samples at a time, as matrix products.
template <>
class SamplePass<TanhNetwork, Pack> {
 public:
  explicit SamplePass(const TanhNetwork& model)
      : data_(model.data()), start_(model.start()), weighted_(model.shape().width) {
    const NetworkShape shape = model.shape();
    for (int l = 0; l < shape.depth; ++l) {
      const Signals outputs(shape.rows(l));
      layers_.push_back({shape.offset(l), Signals(shape.columns(l)), outputs, outputs});
    }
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

  /// A vector for each sample of the chunk, one a row.
  struct Signals {
    explicit Signals(int length) : size(length), entries(chunk * stride()) {}

    /// Padded with a zero, so that a column does not fall into one set of the cache.
    Count stride() const { return size % 16 == 0 ? size + 1 : size; }
    Pack* operator[](int i) { return &entries[i * stride()]; }
    Strided<Pack> matrix() { return {entries.data(), stride()}; }

    int size;
    Buffer<Pack> entries;
  };

  struct Layer {
    Count offset;
    Signals input;   ///< h
    Signals output;  ///< Wh going forward, then u = ∂ℓ/∂(Wh).
    Signals moved;   ///< (W − W⁰)h

    template <class Entry>
    Strided<Entry> matrix_in(Entry* w) const {
      return {w + offset, input.size};
    }
  };

  /// x = formula(x, y), entry by entry.
  template <class Formula>
  void update(Signals& x, Signals& y, Formula formula) const {
    std::transform(x[0], x[0] + count_ * x.stride(), y[0], x[0], formula);
  }

  void forward(const Buffer<Pack>& w) {
    for (int i = 0; i < count_; ++i)
      std::ranges::copy(data_.input(first_ + i), layers_[0].input[i]);
    for (std::size_t l = 0; l < layers_.size(); ++l) {
      Layer& layer = layers_[l];
      Signals& h = layer.input;
      if (l > 0) update(h, layers_[l - 1].output, [](Pack, Pack z) { return tanh(z); });
      const ProductShape shape{count_, h.size, layer.output.size};
      multiply_packs(shape, h.matrix(), layer.matrix_in(w.data()).transposed(),
                     layer.output.matrix());
      multiply_packs(shape, h.matrix(), layer.matrix_in(start_.data()).transposed(),
                     layer.moved.matrix());
      update(layer.moved, layer.output, [](Pack before, Pack now) { return now - before; });
    }
  }

  void backward(const Buffer<Pack>& w, SampleTotals<Pack>& totals) {
    Signals& top = layers_.back().output;
    for (int i = 0; i < count_; ++i) *top[i] = 2.0 * (*top[i] - data_.labels[first_ + i]);
    for (std::size_t l = layers_.size() - 1; l > 0; --l) {
      Layer& above = layers_[l];
      Signals& u = layers_[l - 1].output;
      multiply_packs({count_, above.output.size, u.size}, above.output.matrix(),
                     above.matrix_in(w.data()), u.matrix());
      update(u, above.input, [](Pack v, Pack h) { return v * (1.0 - h * h); });
    }
    for (int i = 0; i < count_; ++i) {
      Pack squared_gradient = 0.0;
      Pack radial = 0.0;
      for (auto& [offset, h, u, moved] : layers_) {
        squared_gradient += dot(u[i], u[i], u.size) * dot(h[i], h[i], h.size);
        radial += dot(u[i], moved[i], u.size);
      }
      totals.add(0.25 * square(*top[i]), squared_gradient, radial);
    }
  }

  /// The chunk's share of Σ_i weight_i u_i h_iᵀ; without weights, of the plain sum.
  void add_gradients(const Pack* weights, Buffer<Pack>& sum) {
    for (Layer& layer : layers_) {
      for (int i = 0; weights != nullptr && i < count_; ++i) {
        std::transform(layer.output[i], layer.output[i] + layer.output.size, weighted_[i],
                       [weight = weights[first_ + i]](Pack u) { return weight * u; });
      }
      Signals& u = weights == nullptr ? layer.output : weighted_;
      // Transposed, so that the sum is written in the order of memory.
      multiply_packs<const Pack>({layer.input.size, count_, layer.output.size},
                                 layer.input.matrix().transposed(), {u[0], u.stride()},
                                 layer.matrix_in(sum.data()).transposed(), first_ > 0);
    }
  }

  const Data& data_;
  const std::vector<double>& start_;
  std::vector<Layer> layers_;
  Signals weighted_;
  Count first_ = 0;  ///< The chunk's first sample.
  int count_ = 0;
};

}  // namespace sgdphase
