#include "sgdphase/grid/cell.hpp"

#include <doctest/doctest.h>

#include <cmath>

namespace sgdphase {
namespace {

TEST_CASE("the phase is the theorem's, or else that of most paths") {
  const auto phase = [](Truth theorem, Count inside, Count converged, Count stopped,
                        Count paths = 10) {
    Tally::Totals totals;
    totals.paths = paths;
    totals.converged = converged;
    totals.stopped = stopped;
    totals.diverged = paths - converged - stopped;
    return phase_of({theorem == Truth::holds}, totals, {.converged_inside = inside});
  };
  CHECK(phase(Truth::holds, 0, 0, 0, 0) == Phase::guaranteed);
  CHECK(phase(Truth::undecided, 0, 0, 0, 0) == Phase::not_simulated);
  CHECK(phase(Truth::undecided, 6, 6, 0) == Phase::converges_inside);
  CHECK(phase(Truth::fails, 5, 6, 0) == Phase::converges_outside);
  CHECK(phase(Truth::fails, 0, 0, 6) == Phase::leaves_ball);
  CHECK(phase(Truth::fails, 5, 5, 0) == Phase::does_not_converge);
}

TEST_CASE("a violation takes more evidence in a larger sweep, and uses the better bound") {
  const Ensemble noisy{.settings = {}, .site = {}, .eta = 1, .radii = {1}};
  Verdict verdict;
  verdict.p.upper = 0.9;
  verdict.p_sharp = 0.5;
  // n exits in n paths have probability 2^−n, against 0.0005 / cells for one side of the limits.
  CHECK(!violates(proof_for(noisy, verdict), 10, 10, noisy, 1));
  CHECK(violates(proof_for(noisy, verdict), 11, 11, noisy, 1));
  CHECK(!violates(proof_for(noisy, verdict), 30, 30, noisy, 1'000'000));
  CHECK(violates(proof_for(noisy, verdict), 31, 31, noisy, 1'000'000));
  CHECK(!violates(proof_for(noisy, verdict), 0, 0, noisy, 1));

  verdict.p.upper = infinity;
  verdict.p_sharp = 1;
  CHECK(!violates(proof_for(noisy, verdict), 1000, 1000, noisy, 1));
}

TEST_CASE("the critical eta is interpolated, and bracketed by the sure grid values") {
  const std::vector<ExitPoint> curve{{0.1, not_a_number, {}},  {1, 0.0, {0.0, 0.1}},
                                     {10, 0.45, {0.35, 0.55}}, {1000, 0.55, {0.45, 0.65}},
                                     {1e4, 0.9, {0.8, 1.0}},   {1e5, 0.2, {0.1, 0.3}}};
  const CriticalEta critical = critical_eta(curve);
  CHECK(critical.value == doctest::Approx(100));
  CHECK(critical.limits.lower == 1);
  CHECK(critical.limits.upper == 1e4);

  const CriticalEta above_grid = critical_eta(std::span(curve).first(3));
  CHECK(std::isnan(above_grid.value));
  CHECK(above_grid.limits.upper == infinity);

  const CriticalEta below_grid = critical_eta(std::span(curve).subspan(4));
  CHECK(std::isnan(below_grid.value));
  CHECK(below_grid.limits.lower == 0);
  CHECK(below_grid.limits.upper == 1e4);

  CHECK(critical_eta(std::vector<ExitPoint>{{0, 1, {1, 1}}}).value == 0);
  CHECK(std::isnan(critical_eta(std::span(curve).first(1)).limits.lower));
}

}  // namespace
}  // namespace sgdphase
