#pragma once

#include "sgdphase/kernel/sample_pass.hpp"
#include "sgdphase/models/mlp/network.hpp"

namespace sgdphase {

/// The network's SamplePass, as matrix products. It never writes out a row's gradient, which is
/// h uᵀ in each layer, for the layer's input h and u = ∂r/∂(Wh).
///
/// Layers are stored transposed. With T = double the lanes run along a layer's units, which are
/// padded with zeros to whole registers.
template <SampleLoss Model, class T, class Row>
requires std::derived_from<Model, Mlp<typename Model::Activation>>
class SamplePass<Model, T, Row> {
  using Activation = typename Model::Activation;
  static constexpr bool one_path = std::is_same_v<T, double>;

 public:
  static constexpr bool lanes_draw_rows = true;
  static constexpr bool knows_signs = true;

  static Count numbers_per_row(const Model& model) { return 2 * model.scratch_size() + 1; }

  /// Whether one path at a time is the faster way to run SGD: when its units fill the registers,
  /// and either its batches hide the latency or a pack of paths would overflow the nearest cache.
  static bool suits_one_path(const Model& model, double batch) {
    const NetworkShape shape = model.shape();
    return shape.depth > 1 && shape.width >= 12 && (batch >= 8 || shape.size() > 1500);
  }

  SamplePass(const Model& model, int capacity)
      : data_(model.data()),
        inputs_(Count{capacity} * data_.dim),
        labels_(capacity),
        residuals_(capacity) {
    const NetworkShape shape = model.shape();
    layout_.start = model.start();
    for (int l = 0; l < shape.depth; ++l) {
      const int units = padded<T, Register>(shape.rows(l));
      const Buffer<T> signal(padded<T>(Count{capacity} * units));
      layers_.push_back({layout_.size, shape.columns(l), units, signal, signal});
      for (int i = 0; i < shape.rows(l); ++i) {
        for (Count j = 0; j < shape.columns(l); ++j)
          layout_.slots.push_back(layout_.size + j * units + i);
      }
      layout_.size += Count{shape.columns(l)} * units;
      work_.resize(std::max(work_.size(), signal.size()));
    }
    layout_.size = padded<T>(layout_.size);
    for (int i = 0; i < capacity; ++i) layers_.back().u[i * layers_.back().units] = T(1.0);
  }

  const Layout& layout() const { return layout_; }

  void select_rows(const Row* rows, int count) {
    count_ = count;
    input_gram_.clear();
    for (int i = 0; i < count; ++i) {
      gather_rows(data_.inputs.data(), rows[i], data_.dim, &inputs_[Count{i} * data_.dim]);
      gather_rows(data_.labels.data(), rows[i], 1, &labels_[i]);
    }
  }

  [[gnu::flatten]] void forward(const T* w) {
    for_each_layer([&](Layer& layer, auto input) {
      multiply_by(w, layer, input, layer.h.data());
      if (&layer != &layers_.back())
        for_each_pack(layer, [&](Count k) {
          pack_at(&layer.h[k]) = Activation::value(pack_at(&layer.h[k]));
        });
    });
    const Layer& top = layers_.back();
    for (int i = 0; i < count_; ++i) residuals_[i] = top.h[i * top.units] - labels_[i];
  }

  [[gnu::flatten]] void backward(const T* w) {
    for (std::size_t l = layers_.size() - 1; l > 0; --l) {
      Layer& below = layers_[l - 1];
      pull_back(w + layers_[l].offset, layers_[l], below);
      T* const u = below.u.data();
      const T* const h = below.h.data();
      for_each_pack(below, [&](Count k) { pack_at(u + k) *= Activation::slope(pack_at(h + k)); });
    }
  }

  const T& residual(int i) const { return residuals_[i]; }

  [[gnu::flatten]] void add_gradients(const T* c, const T* from, T* to) {
    for_each_layer([&](Layer& layer, auto input) {
      const int q = layer.units, n = q / unit_size;
      Unit* const scaled = units(work_.data());
      const Unit* const u = units(layer.u.data());
      for (int i = 0; i < count_; ++i) {
        const T factor = c[i];
        for (int k = i * n; k < (i + 1) * n; ++k) scaled[k] = factor * u[k];
      }
      if (count_ == 1) {
        add_outer_product(&input(0, 0), layer.inputs, scaled, n, units(from + layer.offset),
                          units(to + layer.offset));
      } else {
        multiply({layer.inputs, count_, q}, input.transposed(), Strided<const T>{work_.data(), q},
                 Strided<T>{to + layer.offset, q}, from + layer.offset);
      }
    });
  }

  void derivatives_along(const T* v, T* out) {
    std::fill_n(out, count_, T(0.0));
    for_each_layer([&](Layer& layer, auto input) {
      const int q = layer.units;
      multiply_by(v, layer, input, work_.data());
      for (int i = 0; i < count_; ++i) out[i] += dot(&work_[i * q], &layer.u[i * q], q);
    });
  }

  T squared_gradient(int i) {
    T sum(0.0);
    for_each_layer([&](Layer& layer, auto input) {
      sum += squared_norm(&layer.u[i * layer.units], layer.units) *
             squared_norm(&input(i, 0), layer.inputs);
    });
    return sum;
  }

  void write_gradient(int i, T* out) {
    for_each_layer([&](Layer& layer, auto input) {
      const T* const u = &layer.u[i * layer.units];
      for (int j = 0; j < layer.inputs; ++j) {
        for (int k = 0; k < layer.units; ++k)
          out[layer.offset + j * layer.units + k] = input(i, j) * u[k];
      }
    });
  }

  /// ∇r_i · ∇r_j is the sum over the layers of (u_i · u_j)(h_i · h_j).
  void write_gram(T* lower) {
    const Count d = data_.dim;
    for (int i = 0; input_gram_.size() < triangle(count_); ++i) {
      for (int j = 0; j <= i; ++j) input_gram_.push_back(dot(&inputs_[i * d], &inputs_[j * d], d));
    }
    constexpr int block = 4;
    products_.resize(2 * block * count_);
    T* const uu = products_.data();
    T* const hh = uu + block * count_;
    for (int first = 0; first < count_; first += block) {
      const int end = std::min(first + block, count_);
      const auto products = [&](const Buffer<T>& signal, int q, T* out) {
        multiply({end - first, q, end}, {&signal[first * q], q}, {signal.data(), 1, q},
                 {out, count_});
      };
      for (std::size_t l = 0; l < layers_.size(); ++l) {
        products(layers_[l].u, layers_[l].units, uu);
        if (l > 0) products(layers_[l - 1].h, layers_[l - 1].units, hh);
        for (int i = first; i < end; ++i) {
          for (int j = 0, k = triangle(i), at = (i - first) * count_; j <= i; ++j, ++k, ++at) {
            lower[k] = l == 0 ? uu[at] * input_gram_[k] : lower[k] + uu[at] * hh[at];
          }
        }
      }
    }
  }

 private:
  struct Layer {
    Count offset;
    int inputs;
    int units;
    Buffer<T> h;  ///< Its output, with one row of the table after another.
    Buffer<T> u;
  };

  /// What one instruction takes of a layer's units.
  using Unit = std::conditional_t<one_path, Register, Pack>;
  static constexpr int unit_size = padded<T, Register>(1);
  static Unit* units(T* x) { return reinterpret_cast<Unit*>(x); }
  static const Unit* units(const T* x) { return reinterpret_cast<const Unit*>(x); }

  /// to = from + h uᵀ. A single row has too little work for a tiled product.
  template <class Input>
  static void add_outer_product(const Input* h, int rows, const Unit* u, int columns,
                                const Unit* from, Unit* to) {
    in_blocks<one_path ? 8 : 4>(columns, 1, [&](int first, auto width) {
      std::array<Unit, width()> held;
      for (int b = 0; b < width(); ++b) held[b] = 1.0 * u[first + b];
      for (Count j = 0, k = first; j < rows; ++j, k += columns) {
        const auto factor = 1.0 * h[j];
        for (int b = 0; b < width(); ++b) to[k + b] = from[k + b] + factor * held[b];
      }
    });
  }

  /// out = hᵀ W, likewise.
  template <class Input>
  static void multiply_row(const Input* h, int rows, const Unit* W, int columns, Unit* out) {
    in_blocks<one_path ? 8 : 4>(columns, 1, [&](int first, auto width) {
      std::array<Unit, width()> sums{};
      for (Count j = 0, k = first; j < rows; ++j, k += columns) {
        for (int b = 0; b < width(); ++b) sums[b] += h[j] * W[k + b];
      }
      for (int b = 0; b < width(); ++b) out[first + b] = sums[b];
    });
  }

  /// Calls work(layer, its inputs as a matrix), from the first layer up.
  template <class Work>
  void for_each_layer(Work work) {
    work(layers_[0], Strided<const Row>{inputs_.data(), data_.dim});
    for (std::size_t l = 1; l < layers_.size(); ++l) {
      work(layers_[l], Strided<const T>{layers_[l - 1].h.data(), layers_[l - 1].units});
    }
  }

  template <class Work>
  void for_each_pack(const Layer& layer, Work work) const {
    const Count size = Count{count_} * layer.units;
    for (Count k = 0; k < size; k += padded<T>(1)) work(k);
  }

  template <class Input>
  void multiply_by(const T* w, const Layer& layer, Strided<const Input> input, T* out) const {
    if (count_ == 1)
      return multiply_row(input.data, layer.inputs, units(w + layer.offset),
                          layer.units / unit_size, units(out));
    multiply({count_, layer.inputs, layer.units}, input,
             Strided<const T>{w + layer.offset, layer.units}, Strided<T>{out, layer.units});
  }

  /// below.u = above.u · W
  void pull_back(const T* W, const Layer& above, Layer& below) {
    const int p = above.inputs, q = above.units;
    Strided<const T> matrix{W, 1, q};
    if (&above == &layers_.back()) {
      for (int j = 0; j < p; ++j) below.u[j] = W[j * q];
      Unit* const u = units(below.u.data());
      const int n = below.units / unit_size;
      for (int k = 0; k < n; ++k) {
        const Unit first = 1.0 * u[k];
        for (int i = 1; i < count_; ++i) u[i * n + k] = first;
      }
      return;
    }
    if constexpr (one_path) {
      if (count_ < 4) return pull_back_by_dots(W, above, below);
      products_.resize(Count{q} * below.units);
      for (int j = 0; j < p; ++j) {
        for (int k = 0; k < q; ++k) products_[k * below.units + j] = W[j * q + k];
      }
      matrix = {products_.data(), below.units};
    }
    multiply({count_, q, below.units}, Strided<const T>{above.u.data(), q}, matrix,
             Strided<T>{below.u.data(), below.units});
  }

  /// For a few rows of one path, which would not repay a transposition.
  void pull_back_by_dots(const T* W, const Layer& above, Layer& below) const {
    const int registers = above.units / lanes_in<Register>;
    for (int i = 0; i < count_; ++i) {
      const auto* const u = reinterpret_cast<const Register*>(&above.u[i * above.units]);
      for (int j = 0; j < above.inputs; ++j) {
        const Register sum =
            dot(reinterpret_cast<const Register*>(W) + j * registers, u, registers);
        below.u[i * below.units + j] = Pack(sum, Register{}).sum_of_lanes();
      }
    }
  }

  /// In four sums, since a double's would each wait for the last.
  template <class X>
  static X squared_norm(const X* x, int size) {
    std::array<X, 4> sums{};
    in_blocks<4>(size, 1, [&](int k, auto count) {
      for (int b = 0; b < count(); ++b) sums[b] += square(x[k + b]);
    });
    return sums[0] + sums[1] + sums[2] + sums[3];
  }

  const Data& data_;
  Layout layout_;
  std::vector<Layer> layers_;
  int count_ = 0;
  Buffer<Row> inputs_;
  Buffer<Row> labels_;
  Buffer<Row> input_gram_;
  Buffer<T> residuals_;
  Buffer<T> work_;
  Buffer<T> products_;
};

}  // namespace sgdphase
