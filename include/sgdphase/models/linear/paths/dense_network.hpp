#pragma once

#include <type_traits>
#include <utility>

#include "sgdphase/kernel/layout.hpp"
#include "sgdphase/models/linear/paths/linearization.hpp"
#include "sgdphase/models/linear/paths/system.hpp"

namespace sgdphase {

/// The backward and forward passes of the whole network.
///
/// A register always holds a Pack of weights. With T = Pack these are one weight of several paths.
/// With T = double they are neighbours in a row of one path, which keeps a wide network in cache;
/// rows are then padded with zeros to whole packs.
template <class T, int N = 0>
class DenseNetwork {
  static constexpr bool one_path = std::is_same_v<T, double>;
  static constexpr int stride = lanes_in<Pack> / lanes_in<T>;  // T's in a Pack

 public:
  using Scalar = T;
  using Linearized = Linearization<T, N>;
  static constexpr int extent = N;
  static constexpr bool exact = false;  ///< Whether its Linearization is all of Θ.

  explicit DenseNetwork(const LinearSystem& system)
      : dim_(system.shape.dim), room_(padded(std::max(system.shape.dim, system.shape.width))) {
    const NetworkShape& shape = system.shape;
    layout_.start = system.start;
    for (int l = 0; l < shape.depth; ++l) {
      layers_.push_back({layout_.size, shape.rows(l), padded(shape.columns(l))});
      for (int i = 0; i < shape.rows(l); ++i, layout_.size += layers_[l].columns) {
        for (int j = 0; j < shape.columns(l); ++j) layout_.slots.push_back(layout_.size + j);
      }
    }
    start_ = layout_.stored_start();
    scratch_.resize(2 * room_);
  }

  const Layout& layout() const { return layout_; }

  /// `backward` holds u_{l+1} for each layer l, then their squared norms.
  Linearized blank_linearization() const {
    return {padded(dim_), static_cast<int>(layers_.size()) * (room_ + 1)};
  }

  /// Renews only β and what descend() needs.
  [[gnu::noinline, gnu::flatten]] void evaluate(const T* w, Linearized& at) const {
    at.backward[(layers_.size() - 1) * room_] = T(1.0);
    for (int l = layers_.size() - 1; l >= 0; --l) {
      T* const u = &at.backward[l * room_];
      pull(layers_[l], w, u, l > 0 ? u - room_ : at.beta.data());
    }
  }

  [[gnu::noinline, gnu::flatten]] void linearise(const T* w, Linearized& at) {
    const int depth = layers_.size();
    T* const norms = &at.backward[depth * room_];
    T* change = scratch_.data();  // The derivative of u along w − w0.
    T* next_change = change + room_;
    at.backward[(depth - 1) * room_] = norms[depth - 1] = T(1.0);
    change[0] = T(0.0);
    Pack moved(0.0);
    T gain(0.0);
    T cross_gain(0.0);
    for (int l = depth - 1; l > 0; --l) {
      T* const u = &at.backward[(l - 1) * room_];
      moved += pull(layers_[l], w, {u + room_, change}, {u, next_change});
      std::swap(change, next_change);
      norms[l - 1] = inner(u, u, layers_[l].columns);
      const T layer_gain = norms[l] / (norms[l - 1] + tiny);
      cross_gain += 2.0 * gain * layer_gain;
      gain += layer_gain;
    }
    moved += pull(layers_[0], w, {at.backward.data(), change}, {at.beta.data(), at.outward.data()});
    at.squared_distance = total(moved);
    at.theta = norms[0];
    at.gain = gain;
    at.cross_gain = cross_gain;
  }

  /// to = from − J(w)ᵀξ, where any of the three may be the same and ξ has room like β. If
  /// `Measure`, returns ξᵀ(Θ − theta I − gain ββᵀ)ξ, the part of Θ that the linearization leaves
  /// out.
  template <bool Measure>
  [[gnu::noinline, gnu::flatten]] T descend(const T* w, const Linearized& at, const T* xi,
                                            const T* from, T* to) {
    const T* const norms = &at.backward[layers_.size() * room_];
    T upper(0.0);
    const T* v = xi;  // W_{l−1} ⋯ W_1 ξ
    for (std::size_t l = 0; l < layers_.size(); ++l) {
      const Layer& layer = layers_[l];
      if (Measure && l > 0) upper += norms[l] * inner(v, v, layer.columns);
      T* const next = &scratch_[(l % 2) * room_];
      const T* const u = &at.backward[l * room_];
      in_blocks<one_path ? lanes_in<Register> : 4>(layer.rows, 1, [&](int i, auto height) {
        const Count first = layer.offset + Count{i} * layer.columns;
        push<height()>(layer.columns, w + first, u + i, v, from + first, to + first, next + i);
      });
      if constexpr (one_path) std::fill(next + layer.rows, next + padded(layer.rows), 0.0);
      v = next;
    }
    return upper - at.gain * square(v[0]);
  }

  /// The lower triangle of Θ = ‖u_2‖² I + Σ ‖u_{l+1}‖² P_lᵀP_l, where P_l = W_{l−1} ⋯ W_1.
  [[gnu::noinline, gnu::flatten]] void find_theta(const T* w, const Linearized& at, T* theta) {
    const T* const norms = &at.backward[layers_.size() * room_];
    const int width = layers_[0].rows;
    products_.resize(2 * dim_ * room_);
    T* P = products_.data();  // A column in each `room_`.
    T* next = P + dim_ * room_;
    for (int j = 0; j < dim_; ++j) {
      for (int i = 0; i < width; ++i) P[j * room_ + i] = w[i * layers_[0].columns + j];
      std::fill_n(theta + triangle(j), j, T(0.0));
      theta[triangle(j) + j] = at.theta;
    }
    for (std::size_t l = 1; l < layers_.size(); ++l) {
      const Layer& layer = layers_[l];
      for (int j = 0; j < dim_; ++j) {
        const T* const column = P + j * room_;
        for (int k = 0; k <= j; ++k)
          theta[triangle(j) + k] += norms[l] * inner(column, P + k * room_, layer.columns);
        for (Count i = 0; i < layer.rows; ++i)
          next[j * room_ + i] = inner(w + layer.offset + i * layer.columns, column, layer.columns);
      }
      std::swap(P, next);
    }
  }

 private:
  struct Layer {
    Count offset;
    int rows;
    int columns;
  };
  template <class Pointer>
  struct Jet {
    Pointer value;
    Pointer change;
  };

  static constexpr int padded(int count) { return sgdphase::padded<T>(count); }

  /// Register by register: GCC copies a whole Pack through the stack.
  static Pack load(const T* at) { return {pack_at(at).low, pack_at(at).high}; }

  static T total(const Pack& x) {
    if constexpr (one_path) {
      return x.sum_of_lanes();
    } else {
      return x;
    }
  }

  static T inner(const T* x, const T* y, int size) {
    return total(dot(&pack_at(x), &pack_at(y), size / stride));
  }

  /// out = in · W. Rows go backwards, to begin with those that descend() left in the nearest cache.
  static void pull(const Layer& layer, const T* w, const T* in, T* out) {
    in_blocks<4>(layer.columns, stride, [&](int j, auto width) {
      std::array<Pack, width()> sums{};
      for (Count i = layer.rows - 1; i >= 0; --i) {
        const Count k = layer.offset + i * layer.columns + j;
        const Pack u(in[i]);
        for (int b = 0; b < width(); ++b) sums[b] += u * pack_at(w + k + b * stride);
      }
      for (int b = 0; b < width(); ++b) pack_at(out + j + b * stride) = sums[b];
    });
  }

  /// out = in · W with its derivative along W − W0. Returns ‖W − W0‖².
  Pack pull(const Layer& layer, const T* w, Jet<const T*> in, Jet<T*> out) const {
    Pack moved(0.0);
    in_blocks<2>(layer.columns, stride, [&](int j, auto width) {
      std::array<Pack, width()> value{}, change{}, squares{};
      for (Count i = layer.rows - 1; i >= 0; --i) {
        const Count k = layer.offset + i * layer.columns + j;
        const Pack u(in.value[i]);
        const Pack du(in.change[i]);
        for (int b = 0; b < width(); ++b) {
          const Pack weight = load(w + k + b * stride);
          const Pack shift = weight - start_pack(k + b * stride);
          value[b] += u * weight;
          change[b] += du * weight;
          change[b] += u * shift;
          squares[b] += shift * shift;
        }
      }
      for (int b = 0; b < width(); ++b) {
        pack_at(out.value + j + b * stride) = value[b];
        pack_at(out.change + j + b * stride) = change[b];
        moved += squares[b];
      }
    });
    return moved;
  }

  /// For `Height` rows: next = W v and to = from − u vᵀ.
  template <int Height>
  static void push(int columns, const T* w, const T* u, const T* v, const T* from, T* to, T* next) {
    std::array<Pack, Height> sums{};
    std::array<Pack, Height> factors;
    for (int b = 0; b < Height; ++b) factors[b] = Pack(u[b]);
    for (int j = 0; j < columns; j += stride) {
      const Pack x = load(v + j);
      for (int b = 0; b < Height; ++b) {
        const int k = b * columns + j;
        sums[b] += pack_at(w + k) * x;
        pack_at(to + k) = pack_at(from + k) - factors[b] * x;
      }
    }
    for (int b = 0; b < Height; ++b) next[b] = total(sums[b]);
  }

  Pack start_pack(Count k) const {
    if constexpr (one_path) {
      return load(&start_[k]);
    } else {
      return Pack(start_[k]);
    }
  }

  Extent<N> dim_;
  int room_;
  std::vector<Layer> layers_;
  Layout layout_;
  Buffer<double> start_;
  Buffer<T> scratch_;
  Buffer<T> products_;
};

}  // namespace sgdphase
