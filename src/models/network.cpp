#include "sgdphase/models/network.hpp"

#include <Eigen/QR>
#include <fmt/core.h>

#include <cmath>

#include "sgdphase/numeric/hash.hpp"
#include "sgdphase/numeric/linear_algebra.hpp"
#include "sgdphase/numeric/variates.hpp"
#include "sgdphase/problem/input_error.hpp"

namespace sgdphase {
namespace {

/// The random numbers of one layer. Each weight has its own, named by its index in w.
class LayerDraws {
 public:
  LayerDraws(std::uint64_t seed, NetworkShape shape, int layer)
      : key_(hash_with(seed, Count{shape.depth})), shape_(shape), layer_(layer) {}

  RowMatrix uniform(Count draw = 0) const {
    RowMatrix U(shape_.rows(layer_), shape_.columns(layer_));
    for (Count index = shape_.offset(layer_); double& u : U.reshaped<Eigen::RowMajor>()) {
      u = open_uniform(hash_with(hash_with(key_, index++), draw));
    }
    return U;
  }

  RowMatrix normal() const { return uniform(0).binaryExpr(uniform(1), &box_muller); }

 private:
  std::uint64_t key_;
  NetworkShape shape_;
  int layer_;
};

/// The orthonormal factor of G, signed so that it is uniformly distributed if G is normal.
RowMatrix orthonormal_factor(const RowMatrix& G) {
  const bool wide = G.rows() < G.cols();
  const Eigen::HouseholderQR<Matrix> qr(wide ? Matrix(G.transpose()) : Matrix(G));
  const Matrix Q = qr.householderQ() * Matrix::Identity(qr.rows(), qr.cols()) *
                   qr.matrixQR().diagonal().cwiseSign().asDiagonal();
  return wide ? RowMatrix(Q.transpose()) : RowMatrix(Q);
}

/// A layer of w0 before it is scaled by N or γ. It does not depend on either.
RowMatrix unscaled_layer(const ModelSettings& settings, NetworkShape shape, int layer) {
  const LayerDraws draws(settings.seed, shape, layer);
  const int fan_in = shape.columns(layer);
  const int fan_out = shape.rows(layer);
  switch (settings.init) {
    case Init::constant:
      return RowMatrix::Constant(fan_out, fan_in, layer == 0 ? 0 : 1);
    case Init::random:
      if (layer == 0) return RowMatrix::Zero(fan_out, fan_in);
      return 1 + (settings.spread - 1) * draws.uniform().array();
    case Init::gaussian:
      return draws.normal();
    case Init::lecun:
      return std::sqrt(1.0 / fan_in) * draws.normal();
    case Init::xavier:
      return std::sqrt(2.0 / (fan_in + fan_out)) * draws.normal();
    case Init::he:
      return std::sqrt(2.0 / fan_in) * draws.normal();
    case Init::orthogonal:
      return orthonormal_factor(draws.normal());
    case Init::identity:
      return RowMatrix::Identity(fan_out, fan_in);
    case Init::file:
      return Eigen::Map<const RowMatrix>(&settings.weights[shape.offset(layer)], fan_out, fan_in);
  }
  return {};
}

}  // namespace

std::vector<double> network_start(const ModelSettings& settings, int dim, Site site) {
  const NetworkShape shape{dim, settings.width, site.depth};
  if (settings.init == Init::file && std::ssize(settings.weights) != shape.size()) {
    throw InputError(fmt::format(
        "model.weights: the file holds {} numbers, but {} inputs, width {} and depth {} need {}",
        settings.weights.size(), dim, shape.width, shape.depth, shape.size()));
  }
  std::vector<double> w0;
  w0.reserve(shape.size());
  for (int layer = 0; layer < shape.depth; ++layer) {
    const double scale = layer == shape.depth - 1 ? site.N : site.gamma;
    const RowMatrix W = scale * unscaled_layer(settings, shape, layer);
    w0.insert(w0.end(), W.data(), W.data() + W.size());
  }
  return w0;
}

}  // namespace sgdphase
