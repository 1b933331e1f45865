#pragma once

#include <cmath>

#include "sgdphase/ensemble/estimates.hpp"
#include "sgdphase/models/model.hpp"
#include "sgdphase/problem/drawn_inputs.hpp"

namespace sgdphase {

/// One ensemble of the linear network. The default is lazy and isotropic: Θ = 10⁶ and S = I.
struct Trial {
  explicit Trial(Law law = Law::sphere, int dim = 4) {
    data = {.law = law,
            .dim = dim,
            .spectrum = std::vector(dim, 1.0),
            .beta = std::vector(dim, 1 / std::sqrt(dim)),
            .inputs = {},
            .labels = {}};
    ensemble.site = {.N = 500, .gamma = 1, .depth = 2};
    ensemble.radii = {0.5};
    ensemble.extreme_odds = extreme_odds(data);
  }

  static constexpr double theta = 1e6;

  /// Inputs drawn from these rows.
  static Trial on_table(std::vector<double> inputs, int dim) {
    Trial trial(Law::file, dim);
    trial.data.labels.resize(inputs.size() / dim);
    trial.data.inputs = std::move(inputs);
    trial.ensemble.table_rows = trial.data.samples();
    trial.ensemble.extreme_odds = extreme_odds(trial.data);
    for (Count i = 0; i < trial.data.samples(); ++i) {
      for (const double x : trial.data.input(i)) trial.data.labels[i] += x / std::sqrt(dim);
    }
    return trial;
  }

  /// The inputs 1 and 2, where α is a geometric Brownian motion. It leaves the ball of radius
  /// ρ/√Θ with probability (1 + ρ)^(−exponent).
  static Trial geometric(double exponent, const std::vector<double>& rhos) {
    Trial trial = on_table({1, 2}, 1);
    // The exponent is 1 + 2k/s², with k = 2Θ E[X²] = 5Θ and s² = 4ηΘ² Var(X²) = 9ηΘ².
    trial.ensemble.eta = 10 / (9 * theta * (exponent - 1));
    trial.ensemble.radii.clear();
    for (const double rho : rhos) trial.ensemble.radii.push_back(rho / std::sqrt(theta));
    trial.settings().stop_on_exit = true;
    trial.settings().tolerance = 1e-6;
    return trial;
  }

  PathSettings& settings() { return ensemble.settings; }

  Tally run(Count count, Count first = 0) const {
    const auto network = make_model(model, data);
    return network->simulator(ensemble.site)
        ->run(ensemble, first, count, [] { return true; })
        .value();
  }
  Estimates estimates(Count count) const { return estimate(run(count), ensemble); }
  Trace trace(Count index) const {
    const auto network = make_model(model, data);
    return network->simulator(ensemble.site)->trace(ensemble, index);
  }

  ModelSettings model;
  Data data;
  Ensemble ensemble;
};

}  // namespace sgdphase
