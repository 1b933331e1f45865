#include "sgdphase/theory/verdict.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "sgdphase/theory/advice.hpp"

namespace sgdphase {
namespace {

Enclosure exactly(const Constants& c) { return {{}, c, c}; }

TEST_CASE("theta, p and the conditions follow the theorem") {
  const Verdict verdict = judge(exactly({100, 4, 3600}), 2, 3, 0.01);
  CHECK(verdict.theta.lower == doctest::Approx(64));
  CHECK(verdict.p.upper == doctest::Approx(2 * std::sqrt(2) / (3 * 8) * (1 + 6.0 / 8 + 0.2)));
  CHECK(verdict.theorem4 == Truth::holds);
  CHECK(std::isnan(verdict.p.paper));
  CHECK_FALSE(verdict.theorem4_paper);

  CHECK(judge(exactly({100, 4, 0}), 2, 3, 1.0 / 16).condition4 == Truth::holds);
  CHECK(judge(exactly({100, 4, 0}), 2, 3, 0.063).theorem4 == Truth::fails);
  CHECK(judge(exactly({100, 4, -50}), 2, 3, 0.01).theta.upper == 100);
  CHECK(judge(exactly({100, 0, 100}), 2, 3, 1).p.lower == infinity);
}

TEST_CASE("only the proved side can show a condition, and only the attained side refute it") {
  const Enclosure ball{{}, {50, 1, 100}, {100, 1, 100}};
  CHECK(judge(ball, 1, 1, 0.4).condition3 == Truth::holds);
  CHECK(judge(ball, 1, 1, 0.7).condition3 == Truth::undecided);
  CHECK(judge(ball, 1, 1, 0.7).theorem4 == Truth::fails);
  CHECK(judge(ball, 1, 1, 1.0).condition3 == Truth::fails);
  const Verdict unproved = judge({{}, {0, infinity, infinity}, ball.attained}, 1, 1, 1e-6);
  CHECK(unproved.theorem4 == Truth::undecided);
  CHECK(unproved.p_sharp == 1);
}

TEST_CASE("at eta = 0 the verdict is Chatterjee's condition, even with unbounded noise") {
  for (const double f0 : {0.0, 8.99, 9.0, 9.01}) {
    const Verdict verdict = judge(exactly({4, infinity, infinity}), f0, 3, 0);
    CHECK(verdict.theorem4 == (4 * f0 / 9 < 4 ? Truth::holds : Truth::fails));
    CHECK(verdict.p_sharp == (f0 < 9 ? 0 : 1));
  }
}

TEST_CASE("the largest eta is where the verdict turns, and its binding condition is named") {
  const Enclosure ball{{10, 9, 9000}, {90, 5, 4000}, {100, 4, 3600}};
  const Enclosed limit = largest_eta(ball, 2, 3);
  CHECK(judge(ball, 2, 3, limit.lower).theorem4 == Truth::holds);
  CHECK(judge(ball, 2, 3, limit.lower * (1 + 1e-12)).theorem4 == Truth::undecided);
  CHECK(judge(ball, 2, 3, limit.upper * (1 + 1e-12)).theorem4 == Truth::fails);
  CHECK(judge(ball, 2, 3, limit.paper).theorem4_paper);
  CHECK(binding_condition(ball, 2, 3) == 5);

  CHECK(largest_eta(exactly({100, 4, 1}), 2, 3).lower == 1.0 / 16);
  CHECK(binding_condition(exactly({100, 4, 1}), 2, 3) == 4);
  CHECK(largest_eta(exactly({100, 0, 200}), 0, 3).lower == doctest::Approx(0.5));
  CHECK(binding_condition(exactly({100, 0, 200}), 0, 3) == 3);
  CHECK(largest_eta(exactly({100, 0, 0}), 2, 3).lower == infinity);
  CHECK_FALSE(binding_condition(exactly({100, 0, 0}), 2, 3));
  CHECK(largest_eta(ball, 2, 0.1).upper == 0);
  CHECK(std::isnan(largest_eta(exactly(ball.proved), 2, 3).paper));
}

TEST_CASE("the rounding of f0 counts against both verdicts") {
  Enclosure ball = exactly({4, 0, 0});
  ball.loss_rounding = 0.1;
  CHECK(judge(ball, 0, 1, 0).p.upper == doctest::Approx(0.1));
  CHECK(judge(ball, 0, 0.01, 0).theorem4 == Truth::undecided);
  CHECK(judge(ball, 0, 0.01, 0).p_sgd == 1);
  CHECK(judge(ball, square(0.85), 1, 0).theorem4 == Truth::holds);
  CHECK(judge(ball, square(0.95), 1, 0).theorem4 == Truth::undecided);
  CHECK(judge(ball, square(1.05), 1, 0).theorem4 == Truth::undecided);
  CHECK(judge(ball, square(1.15), 1, 0).theorem4 == Truth::fails);
}

TEST_CASE("Theorem 5's N and eta_0 equal their closed forms, rounded to the safe side") {
  // η₀ = 1/(4B) = A/(2G), where p = 2.5 · 2√(2/A) = 5√2/N.
  const auto ball_at = [](double N) {
    return ProvedBall{exactly({N * N, N * N, 2 * std::pow(N, 4)}), 1, 1};
  };
  for (const double given_N : {0.02, 5000.0}) {
    const Guarantee found = guarantee(ball_at, given_N, ExitBound::p, 0.1);
    CHECK(found.N == doctest::Approx(50 * std::sqrt(2)).epsilon(2e-4));
    CHECK(found.eta0 * 4 * square(found.N) == doctest::Approx(1).epsilon(2e-4));
    CHECK(judge(ball_at(found.N).constants, 1, 1, found.eta0).p.upper <= 0.1);
    CHECK(std::isnan(found.eta_at_given_N) == (given_N < 20));
  }
  CHECK(guarantee(ball_at, 1, ExitBound::p_sharp, 0.1).N < 20);
  CHECK(std::isnan(guarantee([](double) { return ProvedBall{{}, 1, 1}; }, 1, ExitBound::p, 0.1).N));
}

}  // namespace
}  // namespace sgdphase
