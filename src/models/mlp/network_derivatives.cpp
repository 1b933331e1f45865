#include "sgdphase/models/mlp/network_derivatives.hpp"

#include <algorithm>

#include "sgdphase/numeric/dense_product.hpp"

// Layer l has the input h_l and the output z_l = W_l h_l, and h_(l+1) = φ(z_l). Backwards,
// δ_l = ∂ℓ/∂z_l = φ′ u_l with u_l = W_(l+1)ᵀ δ_(l+1), and the layer's gradient is δ_l h_lᵀ. Higher
// derivatives differentiate these lines along w + tv. Signals have one sample a column.

namespace sgdphase {
namespace {

/// One hidden layer's signals, or a derivative of each in t. The last layer has z and δ only.
struct LayerSignals {
  Matrix z, next_h, u, delta;
};
using NetworkSignals = std::vector<LayerSignals>;

/// Both passes over some rows. z is not kept.
struct RowBatch {
  Count first = 0;
  Count size = 0;
  NetworkSignals at;
  std::vector<Matrix> slope, bend;  ///< φ′ and φ″
};

void assign_product(Matrix& C, MatrixView A, MatrixView B) {
  C.setZero(A.rows, B.cols);
  add_product(C, A, B);
}

class NetworkDerivatives final : public LossDerivatives {
 public:
  NetworkDerivatives(const LayeredLoss& loss, std::span<const double> w, Count kept_numbers)
      : loss_(loss),
        w_(w.data()),
        last_(loss.shape.depth - 1),
        n_(loss.data.samples()),
        f_{0, Vector::Zero(std::ssize(w))},
        first_(last_ + 1),
        second_(last_ + 1) {
    const Count numbers_per_row = 5 * Count{loss.shape.width} * last_ + 1;
    constexpr Count batch_numbers = 4'000'000;
    batch_size_ = std::clamp<Count>(batch_numbers / numbers_per_row, 1, 128);
    for (Count first = 0; first < n_; first += batch_size_) {
      const bool keep = first == 0 || (first + batch_size_) * numbers_per_row <= kept_numbers;
      RowBatch& batch = keep ? kept_.emplace_back() : spare_;
      pass_over(first, batch);
      f_.value += ((batch.at[last_].delta / 2).cwiseAbs2() / n_).sum();
      for (int l = 0; l <= last_; ++l) add_outer(f_.gradient, l, batch.at[l].delta, h(batch, l));
    }
    f_.gradient /= n_;
  }

  const ValueAndGradient& f() const override { return f_; }

  Vector hessian_times(const Vector& v) override { return mean_tangent(v, false); }

  Vector third_derivative(const Vector& v) override {
    return mean([&](const RowBatch& batch, Vector& sum) {
      differentiate(batch, v, false);
      differentiate_again(batch, v);
      for (int l = 0; l <= last_; ++l) {
        add_outer(sum, l, second_[l].delta, h(batch, l));
        if (l == 0) continue;
        first_[l].delta *= 2;
        add_outer(sum, l, first_[l].delta, first_[l - 1].next_h);
        add_outer(sum, l, batch.at[l].delta, second_[l - 1].next_h);
      }
    });
  }

  double noise() override {
    double moment = 0;
    for_each_batch([&](const RowBatch& batch) {
      for (int l = 0; l <= last_; ++l) {
        moment += squares(batch.at[l].delta).dot(squares(h(batch, l)));
      }
    });
    return n_ == 1 ? 0 : std::max(moment / n_ - f_.gradient.squaredNorm(), 0.0);
  }

  Vector noise_gradient() override {
    if (n_ == 1) return Vector::Zero(f_.gradient.size());
    return 2 * mean_tangent(-f_.gradient, true);
  }

 private:
  using Signal = Eigen::Map<const Matrix>;

  static Vector squares(const Eigen::Ref<const Matrix>& signal) {
    return signal.colwise().squaredNorm();
  }

  /// Layer l of w or of a direction.
  Eigen::Map<const RowMatrix> layer(const double* w, int l) const {
    return {w + loss_.shape.offset(l), loss_.shape.rows(l), loss_.shape.columns(l)};
  }

  Signal h(const RowBatch& batch, int l) const {
    return {l == 0 ? loss_.data.input(batch.first).data() : batch.at[l - 1].next_h.data(),
            loss_.shape.columns(l), batch.size};
  }

  void add_outer(Vector& sum, int l, const Matrix& delta, MatrixView input) const {
    add_product(Eigen::Map<Matrix>(&sum[loss_.shape.offset(l)], input.rows, delta.rows()), input,
                delta.transpose());
  }

  void activate(int order, const Matrix& in, Matrix& out) const {
    out.resizeLike(in);
    loss_.activation(order, std::span(in.data(), in.size()), out.data());
  }

  void pass_over(Count first, RowBatch& batch) {
    batch.first = first;
    batch.size = std::min(batch_size_, n_ - first);
    batch.at.resize(last_ + 1);
    batch.slope.resize(last_);
    batch.bend.resize(last_);
    for (int l = 0; l <= last_; ++l) {
      assign_product(work_, layer(w_, l), h(batch, l));
      if (l == last_) break;
      activate(0, work_, batch.at[l].next_h);
      activate(1, batch.at[l].next_h, batch.slope[l]);
      activate(2, batch.at[l].next_h, batch.bend[l]);
    }
    batch.at[last_].delta = 2 * (work_ - Signal(&loss_.data.labels[first], 1, batch.size));
    for (int l = last_ - 1; l >= 0; --l) {
      assign_product(batch.at[l].u, layer(w_, l + 1).transpose(), batch.at[l + 1].delta);
      batch.at[l].delta = batch.slope[l].cwiseProduct(batch.at[l].u);
    }
  }

  template <class Work>
  void for_each_batch(Work work) {
    for (const RowBatch& batch : kept_) work(batch);
    for (Count first = std::ssize(kept_) * batch_size_; first < n_; first += batch_size_) {
      pass_over(first, spare_);
      work(spare_);
    }
  }

  template <class Add>
  Vector mean(Add add) {
    Vector sum = Vector::Zero(f_.gradient.size());
    for_each_batch([&](const RowBatch& batch) { add(batch, sum); });
    sum /= n_;
    return sum;
  }

  /// mean H_i v, or with `own` mean H_i (v + ∇ℓ_i).
  Vector mean_tangent(const Vector& v, bool own) {
    return mean([&](const RowBatch& batch, Vector& sum) {
      differentiate(batch, v, own);
      for (int l = 0; l <= last_; ++l) {
        add_outer(sum, l, first_[l].delta, h(batch, l));
        if (l > 0) add_outer(sum, l, batch.at[l].delta, first_[l - 1].next_h);
      }
    });
  }

  /// Fills first_. With `own`, each sample's direction has its gradient δhᵀ added.
  void differentiate(const RowBatch& batch, const Vector& v, bool own) {
    for (int l = 0; l <= last_; ++l) {
      LayerSignals& d = first_[l];
      assign_product(d.z, layer(v.data(), l), h(batch, l));
      if (own) d.z += batch.at[l].delta * squares(h(batch, l)).asDiagonal();
      if (l > 0) add_product(d.z, layer(w_, l), first_[l - 1].next_h);
      if (l < last_) d.next_h = batch.slope[l].cwiseProduct(d.z);
    }
    first_[last_].delta = 2 * first_[last_].z;
    for (int l = last_ - 1; l >= 0; --l) {
      LayerSignals& d = first_[l];
      const Matrix& above = batch.at[l + 1].delta;
      assign_product(d.u, layer(v.data(), l + 1).transpose(), above);
      if (own) d.u += batch.at[l].next_h * squares(above).asDiagonal();
      add_product(d.u, layer(w_, l + 1).transpose(), first_[l + 1].delta);
      d.delta = batch.slope[l].array() * d.u.array() +
                batch.bend[l].array() * d.z.array() * batch.at[l].u.array();
    }
  }

  /// Then fills second_.
  void differentiate_again(const RowBatch& batch, const Vector& v) {
    second_[0].z.setZero(loss_.shape.rows(0), batch.size);
    for (int l = 0; l < last_; ++l) {
      second_[l].next_h = batch.slope[l].array() * second_[l].z.array() +
                          batch.bend[l].array() * first_[l].z.array().square();
      assign_product(second_[l + 1].z, layer(v.data(), l + 1), first_[l].next_h);
      second_[l + 1].z *= 2;
      add_product(second_[l + 1].z, layer(w_, l + 1), second_[l].next_h);
    }
    second_[last_].delta = 2 * second_[last_].z;
    for (int l = last_ - 1; l >= 0; --l) {
      LayerSignals& dd = second_[l];
      assign_product(dd.u, layer(v.data(), l + 1).transpose(), first_[l + 1].delta);
      dd.u *= 2;
      add_product(dd.u, layer(w_, l + 1).transpose(), second_[l + 1].delta);
      activate(3, batch.at[l].next_h, work_);
      const auto dz = first_[l].z.array();
      const auto u = batch.at[l].u.array();
      dd.delta = batch.slope[l].array() * dd.u.array() + work_.array() * dz.square() * u +
                 batch.bend[l].array() * (2 * dz * first_[l].u.array() + dd.z.array() * u);
    }
  }

  LayeredLoss loss_;
  const double* w_;
  int last_;
  Count n_;
  Count batch_size_;
  ValueAndGradient f_;
  std::vector<RowBatch> kept_;
  RowBatch spare_;
  NetworkSignals first_, second_;
  Matrix work_;
};

}  // namespace

std::unique_ptr<LossDerivatives> network_derivatives(const LayeredLoss& loss,
                                                     std::span<const double> w,
                                                     Count kept_numbers) {
  return std::make_unique<NetworkDerivatives>(loss, w, kept_numbers);
}

}  // namespace sgdphase
