#include "sgdphase/config/samples.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "refusal.hpp"

namespace sgdphase {
namespace {

Draft draft_with_samples(int dim, std::vector<double> inputs, std::vector<double> labels = {}) {
  Draft draft;
  draft.data.law = Law::file;
  draft.data.dim = dim;
  draft.data.inputs = std::move(inputs);
  draft.data.labels = std::move(labels);
  draft.table.target = "y";
  return draft;
}

void check_entries(const std::vector<double>& found, const std::vector<double>& expected) {
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    CHECK(found[i] == doctest::Approx(expected[i]).epsilon(1e-10));
  }
}

}  // namespace

TEST_CASE("without a target every model's labels are beta times the inputs") {
  Draft draft = draft_with_samples(2, {1, 2, 3, 4});
  draft.model.kind = "tanh";
  draft.data.beta = {1, -2};
  complete_data(draft);
  CHECK(draft.data.labels == std::vector<double>{-3, -5});
}

TEST_CASE("repeated columns and too few rows give the beta of least norm") {
  Draft repeated = draft_with_samples(3, {1, 1, 0, 2, 2, 1, 0, 0, 1, 3, 3, 3}, {2, 7, 3, 15});
  complete_data(repeated);
  check_entries(repeated.data.beta, {1, 1, 3});
  Draft wide = draft_with_samples(3, {1, 2, 2}, {18});
  complete_data(wide);
  check_entries(wide.data.beta, {2, 4, 4});
}

TEST_CASE("labels off every line are refused, or fitted with a report") {
  // The fit is 1.5 x. Its residuals 0.5, -1 and 0.5 hold 1.5 of the labels' 6 in squares.
  Draft draft = draft_with_samples(1, {-1, 0, 1}, {-1, -1, 2});
  check_refusal([=]() mutable { complete_data(draft); }, "data.labels = fitted");
  Draft nonlinear = draft;
  nonlinear.model.kind = "tanh";
  complete_data(nonlinear);
  CHECK(nonlinear.data.labels == draft.data.labels);
  CHECK(nonlinear.data.beta.empty());

  draft.table.labels = Labels::fitted;
  complete_data(draft);
  check_entries(draft.data.labels, {-1.5, 0, 1.5});
  CHECK(draft.notes.at(0).find("discards 25% of the variance") != std::string::npos);
}

TEST_CASE("labels that were rounded to six digits count as exact") {
  Draft draft = draft_with_samples(1, {1, 2, 4}, {0.333333, 0.666667, 1.33333});
  complete_data(draft);
  CHECK(draft.data.labels[2] == 4 * draft.data.beta[0]);
}

TEST_CASE("standardising gives mean 0 and variance 1, and 0 for a constant column") {
  Draft draft = draft_with_samples(2, {1e12 + 1, 0.1, 1e12 + 2, 0.1, 1e12 + 3, 0.1}, {50, 30, 10});
  draft.table.standardize = true;
  complete_data(draft);
  const double z = std::sqrt(1.5);
  check_entries(draft.data.inputs, {-z, 0, 0, 0, z, 0});
  check_entries(draft.data.labels, {z, 0, -z});
  CHECK(draft.notes.at(0).find("1 constant") != std::string::npos);
}

TEST_CASE("inputs that would lose a direction to rounding are refused") {
  Draft skewed = draft_with_samples(2, {1e5, 1e-5, 1e5, -2e-5});
  check_refusal([&] { complete_data(skewed); }, "data.standardize = true");
  Draft zero = draft_with_samples(1, {0, 0});
  check_refusal([&] { complete_data(zero); }, "every input is 0");
}

TEST_CASE("beta is recovered from ill-conditioned inputs") {
  std::mt19937_64 random(2);
  std::normal_distribution<double> normal;
  for (int dim = 1; dim <= 8; ++dim) {
    std::vector<double> beta(dim);
    for (double& entry : beta) entry = normal(random);
    Draft draft = draft_with_samples(dim, {});
    for (int row = 0; row < 40; ++row) {
      const double common = normal(random);
      for (int k = 0; k < dim; ++k) draft.data.inputs.push_back(common + 1e-4 * normal(random));
      const auto input = draft.data.input(row);
      draft.data.labels.push_back(std::inner_product(beta.begin(), beta.end(), input.begin(), 0.0));
    }
    complete_data(draft);
    check_entries(draft.data.beta, beta);
  }
}

}  // namespace sgdphase
