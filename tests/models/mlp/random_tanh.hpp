#pragma once

#include <cmath>
#include <random>

#include "sgdphase/models/mlp/tanh_network.hpp"
#include "sgdphase/models/sample_landscape.hpp"
#include "sgdphase/numeric/linear_algebra.hpp"

namespace sgdphase {

/// A small tanh network with a random shape, table and start.
struct RandomTanh {
  RandomTanh(int seed, int max_samples) : engine(seed) {
    data.law = Law::file;
    data.dim = whole(1, 5);
    data.labels.resize(whole(1, max_samples));
    data.inputs.resize(data.samples() * data.dim);
    const double input_scale = log_uniform(0.2, 3);
    for (double& x : data.inputs) x = input_scale * normal();
    for (double& y : data.labels) y = normal();
    settings.width = whole(1, 4);
    settings.init = static_cast<Init>(whole(0, 2));
    settings.seed = seed;
    site = {log_uniform(0.3, 100), log_uniform(0.2, 2), whole(2, 5)};
    landscape = sample_landscape(std::make_unique<ErasedLoss<TanhNetwork>>(settings, data, site));
  }

  int whole(int least, int most) { return std::uniform_int_distribution(least, most)(engine); }
  double normal() { return std::normal_distribution()(engine); }
  double log_uniform(double least, double most) {
    return least * std::pow(most / least, std::uniform_real_distribution()(engine));
  }

  /// A point at distance r from w0, with an uneven share of that distance in each layer.
  Vector point_at_distance(double r) {
    Vector move(shape().size());
    for (int layer = 0; layer < site.depth; ++layer) {
      const double share = log_uniform(0.01, 1);
      const Count size = Count{shape().rows(layer)} * shape().columns(layer);
      for (double& entry : move.segment(shape().offset(layer), size)) entry = share * normal();
    }
    return as_vector(landscape->start()) + r * move.normalized();
  }

  double value(Ratio ratio, const Vector& w) const {
    Point unused(w.size());
    return landscape->evaluate(ratio, std::span(w.data(), w.size()), unused);
  }

  NetworkShape shape() const { return {data.dim, settings.width, site.depth}; }

  std::mt19937_64 engine;
  Data data;
  ModelSettings settings;
  Site site;
  std::unique_ptr<Landscape> landscape;
};

}  // namespace sgdphase
