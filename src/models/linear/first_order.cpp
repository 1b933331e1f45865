#include "sgdphase/models/linear/first_order.hpp"

#include <boost/math/tools/minima.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sgdphase/numeric/extreme_eigenvalues.hpp"

namespace sgdphase {
namespace {

/// The Gram matrix of 𝐆 has rank⁴/4 entries, and its eigenvalues cost rank⁶.
constexpr int largest_exact_rank = 16;

double top_eigenvalue(const Matrix& symmetric) {
  return symmetric.allFinite() ? symmetric_eigenvalues(symmetric).maxCoeff() : infinity;
}

/// Coordinates in an orthonormal basis of the symmetric matrices.
Vector packed(const Matrix& Y) {
  Vector x(Y.rows() * (Y.rows() + 1) / 2);
  for (Count i = 0, p = 0; i < Y.rows(); ++i) {
    for (Count j = 0; j <= i; ++j)
      x[p++] = (Y(i, j) + Y(j, i)) / (i == j ? 2 : std::numbers::sqrt2);
  }
  return x;
}

/// The matrix of a linear map, on that basis.
template <class Map>
Matrix tabulated(Count rank, const Map& map) {
  Matrix table;
  for (Count i = 0, p = 0; i < rank; ++i) {
    for (Count j = 0; j <= i; ++j) {
      Matrix E = Matrix::Zero(rank, rank);
      E(i, j) = E(j, i) = i == j ? 1 : 1 / std::numbers::sqrt2;
      const Vector image = map(E);
      if (p == 0) table.resize(image.size(), rank * (rank + 1) / 2);
      table.col(p++) = image;
    }
  }
  return table;
}

/// Bounds the root of the form Γ over the matrices zzᵀ with |z| = 1. Every μ gives a bound.
double on_rank_one(const Matrix& gram, Count rank, double rounding) {
  const Vector identity = packed(Matrix::Identity(rank, rank));
  Matrix vanishing = -identity * identity.transpose();
  vanishing.diagonal().array() += 1;
  const double size = top_eigenvalue(gram);
  if (!(size > 0 && size < infinity)) return size <= 0 ? std::sqrt(rounding) : infinity;
  constexpr int bits = 8;
  const auto bound = [&](double mu) { return top_eigenvalue(gram / size + mu * vanishing); };
  const double least = boost::math::tools::brent_find_minima(bound, -1.0, 1.0, bits).second;
  return std::sqrt(size * std::clamp(least, 0.0, 1.0) + rounding);
}

}  // namespace

double Slope::change(double form, double r, Interval t) const {
  double most = all;
  if (along < infinity && across < infinity) {
    const double best = along > 0 ? along / std::hypot(along, across) : 0;
    const double share_along = std::clamp(best, t.lower / r, t.upper / r);
    most = std::min(
        most, share_along * along + std::sqrt((1 - share_along) * (1 + share_along)) * across);
  }
  return most == infinity ? infinity : r * most * (share * form + shift);
}

KernelGradient::KernelGradient(const LinearTask& task, std::span<const double> w0,
                               const KernelFrame& frame)
    : frame_(frame), layers_(task.shape.depth), BB_(Matrix::Zero(layers_.size(), layers_.size())) {
  const int L = task.shape.depth;
  const std::vector<Vector> u = task.backward_vectors(w0);
  const Vector whitening = (frame.unit * frame.tau).cwiseSqrt().cwiseInverse();
  std::vector<Matrix> Pt{whitening.asDiagonal() * product(task.root, frame.V).transpose()};
  Matrix Bt = Matrix::Zero(L, task.shape.dim);
  for (int k = 0; k < L; ++k) {
    layers_[k].u2 = u[k].squaredNorm();
    layers_[k].K = symmetric_product(Pt[k], Pt[k].transpose());
    layers_[k].P_norm = spectral_norm(Pt[k]);
    layers_[k].PB = Pt[k] * Bt.transpose();
    BB_ += layers_[k].u2 * Bt * Bt.transpose();
    Pt.emplace_back(product(Pt[k], task.transposed_layer(w0, k)));
    Bt = Bt * task.transposed_layer(w0, k);
    Bt.row(k) = u[k];
  }
  Matrix Ft = Matrix::Zero(task.law.rank(), 1);
  for (int k = L - 1; k >= 0; --k) {
    layers_[k].A = symmetric_product(Ft, Ft.transpose());
    layers_[k].F_norm = spectral_norm(Ft);
    layers_[k].Fu = Ft * u[k];
    if (k > 0) Ft = product(Ft, task.layer(w0, k)) + layers_[k].u2 * Pt[k];
  }
}

Matrix KernelGradient::pair_lengths() const {
  const Vector colouring = (frame_.unit * frame_.tau).cwiseSqrt();
  const Vector root = frame_.law.eigenvalues().cwiseSqrt();
  Matrix lengths(layers_.size(), layers_.size());
  for (Count i = 0; i < lengths.rows(); ++i) {
    const Matrix pairs = frame_.V * Matrix(colouring.asDiagonal() * layers_[i].PB);
    lengths.row(i) = (root.cwiseInverse().asDiagonal() * pairs).colwise().norm();
  }
  return lengths;
}

Vector KernelGradient::traces(const Matrix& Y) const {
  Vector tau(layers_.size());
  for (Count l = 0; l < tau.size(); ++l) tau[l] = layers_[l].K.cwiseProduct(Y).sum();
  return tau;
}

Matrix KernelGradient::gram_times(const Matrix& Y) const {
  const Vector tau = traces(Y);
  Vector tau_bar = BB_ * tau;
  Matrix image = Matrix::Zero(Y.rows(), Y.cols());
  for (const Layer& layer : layers_) {
    tau_bar += layer.PB.transpose() * Vector(Y * layer.Fu);
    image += layer.Fu * Vector(layer.PB * tau).transpose() + layer.A * Matrix(Y * layer.K);
  }
  for (Count l = 0; l < tau.size(); ++l) image += tau_bar[l] * layers_[l].K;
  return 4 * image;
}

Vector KernelGradient::row_part(const Matrix& Y) const {
  const Vector tau = traces(Y);
  Vector part = Vector::Zero(Y.rows());
  for (const Layer& layer : layers_) {
    part += layer.u2 * Vector(layer.PB * tau) + layer.K * Vector(Y * layer.Fu);
  }
  return 2 * part;
}

Matrix KernelGradient::weighted(Ratio ratio, const Matrix& C) const {
  const Vector& tau = frame_.tau;
  return Matrix::NullaryExpr(C.rows(), C.cols(), [&](Count i, Count j) {
    return C(i, j) * std::sqrt(tau[i] * tau[j]) * (ratio == Ratio::g ? tau[i] + tau[j] : 1);
  });
}

Slope KernelGradient::slope(Ratio ratio) const {
  const Count rank = frame_.tau.size();
  if (!orthonormal()) return {};
  if (rank > largest_exact_rank) return termwise_slope(ratio);
  return ratio == Ratio::a ? exact_slope(tabulated(rank, packed)) : noise_slope(ratio);
}

Slope KernelGradient::tilted_slope() const {
  const Count rank = frame_.tau.size();
  if (!orthonormal() || rank > largest_exact_rank) return {};
  const Vector root = (2 - frame_.tau.minCoeff() / frame_.tau.array()).rsqrt();
  const Matrix scales = root * root.transpose();
  return exact_slope(
      tabulated(rank, [&](const Matrix& E) { return packed(E.cwiseProduct(scales)); }));
}

Slope KernelGradient::noise_slope(Ratio ratio) const {
  const Vector power = frame_.tau.array().pow(ratio == Ratio::b ? 1 : 2);
  const Spectrum N = symmetric_spectrum(frame_.noise(power.asDiagonal()));
  const double shift = 1e-3 * std::max(N.values.maxCoeff(), 1e-6);  // 𝒩 may be singular.
  const Matrix root = N.vectors * (N.values.array() + shift).rsqrt().matrix().asDiagonal();
  Slope slope = exact_slope(tabulated(power.size(), [&](const Matrix& E) {
    return packed(weighted(ratio, frame_.noise(root * Matrix(E * root.transpose()))));
  }));
  slope.share = 1;
  slope.shift = shift;
  return slope;
}

Slope KernelGradient::exact_slope(const Matrix& phi) const {
  const Count rank = frame_.tau.size();
  const Matrix gram = tabulated(rank, [&](const Matrix& E) { return packed(gram_times(E)); });
  const Matrix all = phi.transpose() * Matrix(gram * phi);
  const Matrix rows = tabulated(rank, [&](const Matrix& E) { return row_part(E); }) * phi;
  const Matrix along = rows.transpose() * rows;
  const double rounding = 1e-12 * gram.norm() * phi.squaredNorm() + 4 * frame_.slack * all.norm();
  return {on_rank_one(all, rank, rounding), on_rank_one(along, rank, rounding),
          on_rank_one(all - along, rank, rounding)};
}

Slope KernelGradient::termwise_slope(Ratio ratio) const {
  double spectral = 1;  // Bounds on two norms of Y.
  double nuclear = 1;
  Vector tau(layers_.size());
  if (ratio == Ratio::a) {
    for (Count l = 0; l < tau.size(); ++l) tau[l] = square(layers_[l].P_norm);
  } else {
    const auto noise_norm = [&](const Matrix& Y) {
      const Matrix N = frame_.law.noise(frame_.out_of(Y));
      return symmetric_norm(N) + 1e-12 * Y.norm();
    };
    const double factor = ratio == Ratio::g ? 2 : 1;
    nuclear = factor * noise_norm(frame_.tau.asDiagonal());
    spectral = std::min(nuclear, factor * frame_.law.noise_norm());
    for (Count l = 0; l < tau.size(); ++l) tau[l] = noise_norm(weighted(ratio, layers_[l].K));
  }
  double sum = tau.dot(BB_.cwiseAbs() * tau);
  for (const Layer& layer : layers_) {
    const double P2 = square(layer.P_norm);
    const double F2 = square(layer.F_norm);
    sum += 2 * spectral * layer.Fu.norm() * layer.PB.colwise().norm().dot(tau);
    sum += spectral * std::min({nuclear * F2 * P2, spectral * layer.A.trace() * P2,
                                spectral * F2 * layer.K.trace()});
  }
  return {.all = std::fmin(2 * std::sqrt(sum), infinity)};
}

}  // namespace sgdphase
