#pragma once

#include <cmath>
#include <random>

#include "sgdphase/models/linear/landscape.hpp"

namespace sgdphase {

/// A small linear problem drawn from a seed. Consecutive seeds run through every law and start.
class RandomProblem {
 public:
  static constexpr int starts = static_cast<int>(Init::identity) + 1;

  explicit RandomProblem(int seed, NetworkShape most = {4, 3, 4}) : engine_(seed) {
    data.law = static_cast<Law>(seed % 5);
    data.dim = whole(1, most.dim);
    model.init = static_cast<Init>(seed / 5 % starts);
    model.width = whole(1, most.width);
    model.seed = seed;
    site = {.N = scale(0.3, 10),
            .gamma = scale(0.3, 2),
            .depth = seed % 11 == 0 ? 1 : whole(2, most.depth)};
    shape = {data.dim, model.width, site.depth};
    const bool fitted_already = whole(0, 15) == 0;
    for (int i = 0; i < data.dim; ++i) data.beta.push_back(fitted_already ? 0 : normal());
    data.law == Law::file ? draw_table() : draw_spectrum();
    if (model.init == Init::file) draw_weights();
    w0 = network_start(model, data.dim, site);
  }

  int whole(int least, int most) { return std::uniform_int_distribution(least, most)(engine_); }
  double normal() { return std::normal_distribution()(engine_); }
  /// Uniform in its logarithm.
  double scale(double least, double most) {
    return least * std::pow(most / least, std::uniform_real_distribution()(engine_));
  }
  Vector direction() {
    Vector x(shape.size());
    for (double& entry : x) entry = normal();
    return x.normalized();
  }
  std::unique_ptr<Landscape> landscape(const InputLaw& law) const {
    return linear_landscape(law, data.beta, shape, w0, model.init, site);
  }

  Data data;
  ModelSettings model;
  Site site;
  NetworkShape shape;
  Point w0;

 private:
  void draw_spectrum() {
    for (int i = 0; i < data.dim; ++i) {
      data.spectrum.push_back(i > 0 && whole(0, 5) == 0 ? 0 : scale(0.02, 2));
    }
  }

  /// Uncentred, and at times with a repeated column or fewer rows than columns.
  void draw_table() {
    data.labels.resize(whole(1, 10 + 2 * data.dim));
    const bool repeated = data.dim > 1 && whole(0, 3) == 0;
    for (Count k = 0; k < data.samples() * data.dim; ++k) {
      data.inputs.push_back(repeated && k % data.dim == 1 ? data.inputs.back() : 0.5 + normal());
    }
  }

  /// Each layer is zero, small, signed or positive.
  void draw_weights() {
    for (int l = 0; l < shape.depth; ++l) {
      const int kind = whole(0, 5);
      const double spread = kind == 0 ? 0 : kind == 1 ? 0.01 : 0.5;
      for (int k = 0; k < shape.rows(l) * shape.columns(l); ++k) {
        model.weights.push_back((kind > 3 ? 1 : 0) + spread * normal());
      }
    }
  }

  std::mt19937_64 engine_;
};

}  // namespace sgdphase
