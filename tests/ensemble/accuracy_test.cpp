#include <doctest/doctest.h>

#include "ensemble/trial.hpp"

namespace sgdphase {
namespace {

double relative_error(double value, double exact) { return std::abs(value / exact - 1); }

/// The drift of −log f for S = I and h = ηΘ, from Itô's formula: `trace` and `radial` are Tr C/f
/// and yᵀCy/f².
double lazy_decay_rate(double h, double trace, double radial) {
  return 4 * Trial::theta * (1 - h * (trace - 2 * radial));
}

TEST_CASE("exit probabilities match the closed form in one dimension") {
  const std::vector rhos{1.25, 2.0, 4.0};
  for (const Scheme scheme : {Scheme::trapezoid, Scheme::euler}) {
    Trial trial = Trial::geometric(2, rhos);
    trial.settings().scheme = scheme;
    constexpr Count paths = 60'000;
    const Estimates found = trial.estimates(paths);
    for (std::size_t k = 0; k < rhos.size(); ++k) {
      const double exact = std::pow(1 + rhos[k], -2);
      CHECK(std::abs(found.exits[k].probability - exact) < 0.005 + 2 * std::sqrt(exact / paths));
    }
  }
}

TEST_CASE("decay rates are right to 1% for every built-in law with a closed form") {
  for (const int d : {1, 3, 12}) {
    for (const auto& [law, kappa] :
         {std::pair{Law::sphere, d / (d + 2.0)}, std::pair{Law::ball, (d + 2) / (d + 4.0)},
          std::pair{Law::gaussian, 1.0}}) {
      CAPTURE(d);
      Trial trial(law, d);
      CAPTURE(trial.data.law);
      const double h = 0.4 / (d + 1);
      trial.ensemble.eta = h / Trial::theta;
      const double exact = lazy_decay_rate(h, kappa * (d + 2) - 1, 3 * kappa - 1);
      CHECK(relative_error(trial.estimates(4000).decay_rate, exact) < 0.01);
    }
  }
}

TEST_CASE("the weak order is one for Euler and two for the trapezoid") {
  const auto order = [](Scheme scheme, double step) {
    Trial trial(Law::gaussian, 8);
    trial.ensemble.eta = 0.1 / Trial::theta;
    trial.settings().scheme = scheme;
    trial.settings().tolerance = 1e-24;
    const auto error = [&](double multiple) {
      trial.settings().step = multiple * step;
      return relative_error(trial.estimates(8000).decay_rate, lazy_decay_rate(0.1, 9, 2));
    };
    return std::log2(error(2) / error(1));
  };
  CHECK(std::abs(order(Scheme::euler, 16) - 1) < 0.3);
  CHECK(std::abs(order(Scheme::trapezoid, 1.5) - 2) < 0.4);
}

TEST_CASE("gradient flow ends where its conservation law says, with the schemes' orders") {
  // At depth 2, m² − ‖v‖² stays q N² and m‖v‖ ends at ‖β*‖ = 1.
  Trial trial;
  trial.ensemble.site.N = 0.25;
  trial.settings().tolerance = 1e-24;
  const double m0 = 0.5;
  const double m = std::sqrt((square(m0) + std::sqrt(std::pow(m0, 4) + 4)) / 2);
  const auto error = [&](Scheme scheme, double step) {
    trial.settings().scheme = scheme;
    trial.settings().step = step;
    return relative_error(trial.trace(0).distance.back(), std::hypot(1 / m, m - m0));
  };
  CHECK(error(Scheme::trapezoid, 1) < 0.005);
  CHECK(std::abs(std::log2(error(Scheme::euler, 1) / error(Scheme::euler, 0.5)) - 1) < 0.1);
  // Gradient flow takes a twentieth of the step.
  CHECK(std::log2(error(Scheme::trapezoid, 4) / error(Scheme::trapezoid, 2)) > 2);
}

TEST_CASE("SGD follows the product of its random contractions") {
  Trial trial = Trial::on_table({1, 2}, 1);
  trial.settings().dynamics = Dynamics::sgd;
  const double eta = trial.ensemble.eta = 0.05 / Trial::theta;
  const double exact = -(std::log(1 - 0.1) + std::log(1 - 0.4)) / eta;
  CHECK(relative_error(trial.estimates(4000).decay_rate, exact) < 0.01);
}

TEST_CASE("one step of SGD changes the mean loss as each law's fourth moments say") {
  constexpr double h = 0.25;
  constexpr Count paths = 20'000;
  // E[‖U‖² U_1²] in four dimensions.
  for (const auto& [law, moment] :
       {std::pair{Law::sphere, 4.0}, std::pair{Law::ball, 4.5}, std::pair{Law::gaussian, 6.0},
        std::pair{Law::rademacher, 4.0}}) {
    Trial trial(law);
    trial.ensemble.eta = h / Trial::theta;
    trial.settings().dynamics = Dynamics::sgd;
    trial.settings().horizon = 1;
    trial.settings().horizon_unit = HorizonUnit::steps;
    const auto model = make_model(trial.model, trial.data);
    const auto simulator = model->simulator(trial.ensemble.site);
    double sum = 0, squares = 0;
    for (Count index = 0; index < paths; ++index) {
      const double loss = simulator->trace(trial.ensemble, index).loss.at(1);
      sum += loss;
      squares += square(loss);
    }
    const double spread = std::sqrt(squares - square(sum) / paths) / paths;
    CHECK(std::abs(sum / paths - (1 - 4 * h + 4 * square(h) * moment)) < 4 * spread + 1e-5);
  }
}

TEST_CASE("between 1/d and 1/(d - 1) the SDE converges and SGD leaves") {
  Trial trial;
  trial.ensemble.eta = 0.3 / Trial::theta;
  trial.settings().stop_on_exit = true;
  CHECK(trial.run(200).radii[0].converged_inside == 200);
  trial.settings().dynamics = Dynamics::sgd;
  CHECK(trial.run(200).radii[0].exited == 200);
}

Trial ill_conditioned(double condition, Init init) {
  Trial trial;
  for (int k = 0; k < 4; ++k) trial.data.spectrum[k] = std::pow(condition, -k / 3.0);
  trial.model.init = init;
  trial.ensemble.site = {.N = 1, .gamma = 0.3, .depth = 3};
  trial.ensemble.eta =
      0.2 / make_model(trial.model, trial.data)->start(trial.ensemble.site).sharpness;
  return trial;
}

TEST_CASE("a thousand times the condition number costs under ten times the steps") {
  for (const Init init : {Init::constant, Init::random, Init::gaussian}) {
    const Tally mild = ill_conditioned(10, init).run(64),
                harsh = ill_conditioned(1e4, init).run(64);
    CHECK(harsh.totals.converged == 64);
    CHECK(harsh.totals.steps < 10 * mild.totals.steps);
  }
}

TEST_CASE("gradient flow on ill-conditioned inputs has Euler's rate from any start, at any width") {
  for (const Init init : {Init::random, Init::gaussian}) {
    for (const int width : {3, 70}) {
      Trial trial = ill_conditioned(100, init);
      trial.model.width = width;
      trial.ensemble.site.gamma = 1 / std::sqrt(width);
      trial.ensemble.eta = 0;
      const double fast = trial.estimates(1).decay_rate;
      trial.settings().scheme = Scheme::euler;
      trial.settings().step = 4;  // The slow mode, which sets the rate, is still finely resolved.
      CHECK(relative_error(fast, trial.estimates(1).decay_rate) < 0.01);
    }
  }
}

TEST_CASE("fast modes flatten the network even when the stages outlast them") {
  Trial trial = ill_conditioned(200, Init::gaussian);
  trial.ensemble.site.gamma = 0.5;
  trial.ensemble.eta =
      0.5 / make_model(trial.model, trial.data)->start(trial.ensemble.site).sharpness;
  const double fast = trial.estimates(500).decay_rate;
  trial.settings().scheme = Scheme::euler;
  trial.settings().step = 4;
  CHECK(relative_error(fast, trial.estimates(64).decay_rate) < 0.01);  // The effect is 2%.
}

TEST_CASE("long stages on ill-conditioned inputs agree with Euler's short ones") {
  Trial trial = ill_conditioned(50, Init::random);
  const double end = trial.trace(0).distance.back();
  trial.ensemble.radii.clear();
  for (int k = 0; k < 200; ++k) trial.ensemble.radii.push_back(end * (0.9 + 0.001 * k));
  const auto mean_farthest = [](const Estimates& found) {
    double sum = 0.9;
    for (const ExitEstimate& exit : found.exits) sum += 0.001 * exit.probability;
    return sum;
  };
  const Estimates fast = trial.estimates(2000);
  trial.settings().scheme = Scheme::euler;
  const Estimates plain = trial.estimates(200);
  CHECK(relative_error(fast.decay_rate, plain.decay_rate) < 0.01);
  CHECK(relative_error(mean_farthest(fast), mean_farthest(plain)) < 0.005);
}

TEST_CASE("a tanh network that stays in its linear range has the linear network's answers") {
  Trial trial = Trial::geometric(2, {2});
  trial.model.kind = "tanh";
  const double exact = 1.0 / 9;
  CHECK(std::abs(trial.estimates(40'000).exits[0].probability - exact) <
        0.005 + 2 * std::sqrt(exact / 40'000));

  trial = Trial::on_table({1, 0.2, -0.5, -0.3, 1.4, 0.1, 0.6, -0.8, 1.1, 1.5, 0.9, 0.4}, 3);
  trial.ensemble.eta = 0.1 / Trial::theta;
  for (const Dynamics dynamics : {Dynamics::sde, Dynamics::sgd}) {
    trial.settings().dynamics = dynamics;
    trial.model.kind = "linear";
    const double linear = trial.estimates(2000).decay_rate;
    trial.model.kind = "tanh";
    CHECK(relative_error(trial.estimates(2000).decay_rate, linear) < 0.01);
  }
}

TEST_CASE("coarse steps while the error must grow leave the exits of a burst as they are") {
  Trial trial;
  trial.model.width = 1;
  trial.ensemble.site = {.N = 100, .gamma = 1, .depth = 3};
  trial.ensemble.eta = 4e-4;
  trial.ensemble.radii = {0.5, 0.9, 1.1};
  trial.settings().stop_on_exit = true;
  trial.settings().tolerance = 1e-3;
  constexpr Count paths = 5000;
  const Tally coarse = trial.run(paths);
  trial.settings().horizon = 1e9;  // With one, every step keeps its full accuracy.
  const Tally fine = trial.run(paths);
  CHECK(fine.totals.steps > 1.5 * coarse.totals.steps);
  CHECK(fine.radii[2].exited < 0.98 * paths);
  for (std::size_t k = 0; k < fine.radii.size(); ++k) {
    const double p = 1.0 * fine.radii[k].exited / paths;
    CHECK(std::abs(1.0 * coarse.radii[k].exited / paths - p) <
          0.005 + 3 * std::sqrt(2 * p * (1 - p) / paths));
  }
}

TEST_CASE("networks that a burst has flattened to one stiff mode converge in long steps") {
  Trial trial(Law::gaussian, 20);
  trial.model.width = 1;
  trial.ensemble.site.N = 16;
  trial.ensemble.eta = 0.15 / square(16);
  trial.ensemble.radii = {20};
  trial.settings().stop_on_exit = true;
  const Tally tally = trial.run(100);
  CHECK(tally.totals.unconverged == 0);
  CHECK(tally.totals.converged > 50);
  CHECK(tally.totals.steps < 100 * 2000);
}

TEST_CASE("the step check estimates a coarse step's error and passes the default") {
  Trial trial = Trial::geometric(2, {1.25});
  trial.settings().check = true;
  CHECK_FALSE(trial.estimates(20'000).exits[0].step_matters);

  trial.settings().step = 8;
  const ExitEstimate coarse = trial.estimates(200'000).exits[0];
  const double error = coarse.probability - std::pow(2.25, -2);
  CHECK(coarse.step_matters);
  // The estimate assumes first order, so it overstates an error of higher order.
  CHECK(coarse.step_error / error > 0.8);
  CHECK(coarse.step_error / error < 2.5);
}

}  // namespace
}  // namespace sgdphase
