// Theorems D1 and D2 against SGD as it is defined, step by step, with none of the path kernels.

#include <doctest/doctest.h>

#include <array>
#include <functional>

#include "models/linear/random_problem.hpp"
#include "models/mlp/random_tanh.hpp"
#include "sgdphase/models/linear/point.hpp"
#include "sgdphase/theory/advice.hpp"
#include "sgdphase/theory/exit_bounds.hpp"

namespace sgdphase {
namespace {

/// Returns ℓ_i(w), and adds ∇ℓ_i(w) to the last argument.
using SampleTerm = std::function<double(const Vector& w, Count i, Vector& gradient)>;

/// Follows every sequence of batches for a few steps, so the means have no sampling error.
struct AllPaths {
  void follow(const Vector& w, int step, double chance) {
    if ((w - w0).norm() > r) {
      exited += chance;
      return;
    }
    Matrix gradients(w.size(), samples);
    for (Count i = 0; i < samples; ++i) {
      Vector gradient = Vector::Zero(w.size());
      mean_loss[step] += chance * term(w, i, gradient) / samples;
      gradients.col(i) = gradient;
    }
    if (step + 1 == std::ssize(mean_loss)) return;
    if (batch == infinity) return follow(w - eta * gradients.rowwise().mean(), step + 1, chance);
    const Count batches = std::llround(std::pow(samples, batch));
    for (Count k = 0; k < batches; ++k) {
      Vector next = w;
      for (Count digits = k, draw = 0; draw < batch; ++draw, digits /= samples) {
        next -= eta / batch * gradients.col(digits % samples);
      }
      follow(next, step + 1, chance / batches);
    }
  }

  SampleTerm term;
  Count samples;
  Vector w0;
  double r, eta, batch;
  std::vector<double> mean_loss;  ///< E[f(w_k); k < τ]
  double exited = 0;
};

struct Outcome {
  int bounded = 0;  ///< Cells with p_sgd < 1.
  int tight = 0;    ///< Those where the first step's fall in mean loss is within twice D1's.
};

void check_site(const Landscape& landscape, const SampleTerm& term, Count samples, int seed,
                Outcome& outcome) {
  AllPaths paths{term, samples, as_vector(landscape.start()), infinity, 0, infinity, {0}};
  paths.follow(paths.w0, 0, 1);
  const double f0 = paths.mean_loss[0];
  paths.r = site_radius(landscape, f0) * (seed % 2 == 0 ? 1 : 0.4);
  paths.batch = std::array{1.0, 1.0, 2.0, infinity}[seed / 2 % 4];
  const Enclosure ball = prove(landscape, paths.r);
  const double limit = largest_sgd_eta(ball, f0, paths.r, {paths.batch});
  if (!(limit > 0 && limit < infinity)) return;
  paths.eta = limit * (seed % 3 == 0 ? 0.3 : 0.98);
  const double branches = paths.batch == infinity ? 1.2 : std::pow(samples + 0.2, paths.batch);
  paths.mean_loss.assign(2 + std::log(500) / std::log(branches), 0);
  paths.follow(paths.w0, 0, 1);

  const double p_sgd = judge(ball, f0, paths.r, paths.eta, {paths.batch}).p_sgd;
  CHECK(p_sgd < 1);
  CHECK(paths.exited <= p_sgd);
  ++outcome.bounded;
  const double fall = paths.eta * sgd_rate(ball.proved, paths.eta, paths.batch);
  if (!(fall > 0)) return;
  for (std::size_t k = 0; k < paths.mean_loss.size(); ++k) {
    // At depth 1 the bound can be exact, and a residual is rounded by up to 1e-14.
    CHECK(std::sqrt(paths.mean_loss[k]) <= std::sqrt(std::pow(1 - fall, k) * f0) + 1e-14);
  }
  outcome.tight += 1 - paths.mean_loss[1] / f0 < 2 * fall ? 1 : 0;
}

TEST_CASE("SGD on a linear network obeys D1's mean loss and p_sgd, from every start") {
  Outcome outcome;
  for (int seed = 0; seed < 270; ++seed) {
    CAPTURE(seed);
    RandomProblem problem(5 * seed + static_cast<int>(Law::file), {2, 8, 3});
    Data& data = problem.data;
    data.labels.resize(std::min<Count>(data.samples(), 4));
    data.inputs.resize(data.samples() * data.dim);
    const InputLaw law(data);
    // Labels near the start's own predictions, so that a small ball holds a zero of f.
    const LinearTask task(law, data.beta, problem.shape);
    const Vector beta = task.transposed_layer(problem.w0, 0) * task.backward_vectors(problem.w0)[0];
    const double miss = problem.scale(1e-3, 1);
    for (int i = 0; i < data.dim; ++i) data.beta[i] = beta[i] + miss * problem.normal();
    const auto term = [&](const Vector& w, Count i, Vector& gradient) {
      const std::span weights(w.data(), w.size());
      std::vector<Vector> x{as_vector(data.input(i))};
      for (int l = 0; l < problem.shape.depth; ++l) x.emplace_back(task.layer(weights, l) * x[l]);
      const double residual = x.back()[0] - x[0].dot(as_vector(data.beta));
      Vector pulled = Vector::Constant(1, 2 * residual);
      for (int l = problem.shape.depth - 1; l >= 0; --l) {
        task.writable_layer(as_span(gradient), l) += pulled.lazyProduct(x[l].transpose());
        pulled = task.transposed_layer(weights, l) * pulled;
      }
      return square(residual);
    };
    check_site(*problem.landscape(law), term, data.samples(), seed, outcome);
  }
  CHECK(outcome.bounded > 120);
  CHECK(outcome.tight > 30);
}

TEST_CASE("SGD on a tanh network obeys D1's mean loss and p_sgd") {
  Outcome outcome;
  for (int seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    const RandomTanh net(seed, 2);
    if (net.site.N < 5) continue;  // Little is proved there.
    const ErasedLoss<TanhNetwork> loss(net.settings, net.data, net.site);
    const auto term = [&](const Vector& w, Count i, Vector& gradient) {
      Vector scratch(loss.scratch_size());
      return loss.loss(std::span(w.data(), w.size()), i, as_span(gradient), as_span(scratch));
    };
    check_site(*net.landscape, term, net.data.samples(), seed, outcome);
  }
  CHECK(outcome.bounded > 15);
  CHECK(outcome.tight > 5);
}

}  // namespace
}  // namespace sgdphase
