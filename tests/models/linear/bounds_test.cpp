#include <doctest/doctest.h>

#include <array>

#include "random_problem.hpp"
#include "sgdphase/models/linear/cone.hpp"
#include "sgdphase/models/linear/products.hpp"
#include "sgdphase/theory/search.hpp"
#include "sgdphase/theory/verdict.hpp"

namespace sgdphase {
namespace {

/// The constant start on the sphere, as in the default sweep.
struct SphereProblem {
  SphereProblem(const std::vector<double>& spectrum, int width, Site site, double beta_norm = 1)
      : data{.dim = static_cast<int>(spectrum.size()),
             .spectrum = spectrum,
             .beta = std::vector(spectrum.size(), beta_norm / std::sqrt(spectrum.size())),
             .inputs = {},
             .labels = {}},
        law(data),
        f0(as_vector(spectrum).mean() * square(beta_norm)) {
    ModelSettings model;
    model.width = width;
    landscape = linear_landscape(law, data.beta, {data.dim, width, site.depth},
                                 network_start(model, data.dim, site), model.init, site);
  }

  Data data;
  InputLaw law;
  double f0;
  std::unique_ptr<Landscape> landscape;
};

TEST_CASE("no sampled or optimised point of a linear network crosses a proved bound") {
  for (int seed = 0; seed < 600; ++seed) {
    RandomProblem problem(seed);
    const InputLaw law(problem.data);
    const auto landscape = problem.landscape(law);
    const double r = seed % 3 == 0 ? problem.scale(1e-8, 30) : problem.scale(0.05, 3);
    CAPTURE(seed);
    CAPTURE(r);
    const Constants proved = landscape->proved(r);
    REQUIRE((proved.a_min >= 0 && std::isfinite(proved.b_max) && std::isfinite(proved.g_max)));

    // These searches are not told the bounds, so they do not stop short of them. Where the paper's
    // bound is exact, and so is the proved one, a point's value may differ from it by rounding.
    const double least_a = proved.a_min * (1 - 1e-14);
    CHECK(search_ball(*landscape, Ratio::a, r, 0).value >= least_a);
    CHECK(search_ball(*landscape, Ratio::b, r, infinity).value <= proved.b_max);
    CHECK(search_ball(*landscape, Ratio::g, r, infinity).value <= proved.g_max);
    Vector gradient(problem.shape.size());
    for (int sample = 0; sample < 20; ++sample) {
      Vector w = as_vector(problem.w0) + r * problem.scale(0.2, 1) * problem.direction();
      const auto at_w = [&](Ratio ratio) {
        return landscape->evaluate(ratio, as_span(w), as_span(gradient));
      };
      CHECK((at_w(Ratio::a) >= least_a && at_w(Ratio::b) <= proved.b_max &&
             at_w(Ratio::g) <= proved.g_max));
    }

    const Constants paper = landscape->paper(r);
    const bool applies = law.law() != Law::gaussian && problem.model.init <= Init::random;
    CHECK(std::isnan(paper.a_min) != applies);
    CHECK_FALSE(
        (proved.a_min < paper.a_min || proved.b_max > paper.b_max || proved.g_max > paper.g_max));
  }
}

TEST_CASE("the two sides meet on a small ball, whatever the law and start") {
  for (int seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    RandomProblem problem(seed);
    if (problem.model.init == Init::file || problem.data.beta[0] == 0) continue;
    const InputLaw law(problem.data);
    const auto [paper, proved, attained] = enclose(*problem.landscape(law), 1e-9);
    const double a = attained.a_min;  // The scale, where there is no noise.
    CHECK(a - proved.a_min <= 0.01 * a);
    CHECK(proved.b_max - attained.b_max <= 0.01 * attained.b_max + 1e-6 * a);
    CHECK(proved.g_max - attained.g_max <= 0.01 * std::abs(attained.g_max) + 1e-6 * a * a);
  }
}

TEST_CASE("the cone's maximum equals a scan of the directions that a disc reaches") {
  for (int seed = 0; seed < 50; ++seed) {
    CAPTURE(seed);
    RandomProblem draw(seed);
    const Vector lambda{{draw.scale(0.01, 1), draw.scale(0.01, 1)}};
    const Vector x0{{draw.normal(), seed % 5 == 0 ? 0 : draw.normal()}};
    const double off_diagonal = seed % 2 == 0 ? 0 : draw.normal();
    const Matrix Q{{draw.normal(), off_diagonal}, {off_diagonal, draw.normal()}};
    const double delta = draw.scale(0.01, 1.5) * x0.norm();
    double scanned = -infinity;
    for (int k = 0; k < 6284; ++k) {
      const Vector edge = x0 + delta * Vector{{std::cos(k * 1e-3), std::sin(k * 1e-3)}};
      const Vector y = lambda.cwiseSqrt().cwiseProduct(edge).normalized();
      scanned = std::max(scanned, y.dot(Q * y));
    }
    const double bound = ConeMaximum(Q, 0, lambda, lambda.cwiseSqrt().cwiseProduct(x0))(delta);
    CHECK(bound >= scanned);
    CHECK(bound <= scanned + target_gap * Q.norm());
  }
}

TEST_CASE("a random walk on the sphere never takes the gain outside its bounds") {
  for (int seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    RandomProblem problem(seed);
    const InputLaw law(problem.data);
    const LinearTask task(law, problem.data.beta, problem.shape);
    const GainBounds bounds(task, problem.w0);
    const double rho =
        problem.scale(0.1, 1) * problem.model.width * std::min(problem.site.N, problem.site.gamma);
    for (const double sign : {-1, 1}) {
      Vector best = Vector::Zero(problem.shape.size());
      double record = -infinity;
      for (int step = 0; step < 500; ++step) {
        Vector move = best + problem.scale(0.02, 1) * problem.direction();
        move.head(problem.shape.offset(1)).setZero();
        Vector w = as_vector(problem.w0) + rho * move.normalized();
        if (const double height = sign * task.backward_vectors(as_span(w))[0].norm();
            height > record) {
          record = height;
          best = move.normalized();
        }
      }
      CHECK(record <= (sign > 0 ? bounds.greatest(rho) : -bounds.least(rho)));
    }
  }
}

TEST_CASE("the paper's bounds equal its lemmas, written out") {
  const auto [A, B, G] =
      SphereProblem({1, 0.5, 0.2}, 2, {.N = 40, .gamma = 1, .depth = 3}).landscape->paper(0.5);
  const std::array s{0.5, 2.5, 40 * std::sqrt(2) + 0.5};
  const double G_L = square(s[0] * s[1]) + square(s[0] * s[2]) + square(s[1] * s[2]);
  const double F_L = 2 * (s[0] + s[1] + s[2]);
  CHECK(A == doctest::Approx(4 * 0.2 * square(39.5 * 0.5)).epsilon(1e-12));
  CHECK(B == doctest::Approx(3 * G_L).epsilon(1e-12));
  CHECK(G == doctest::Approx(16 * 9 * (G_L * G_L + 12 * F_L * G_L * (s[0] * s[1] * s[2] + 1)))
                 .epsilon(1e-12));
}

TEST_CASE("with isotropic inputs and two layers both sides equal the closed forms") {
  const double lambda = 0.25;
  const double b_of_identity = lambda * (4 - 1);  // Tr C/f = (d − 1)λ on the sphere.
  for (const double beta_norm : {0.0, 1.0}) {
    const auto [paper, proved, attained] =
        enclose(*SphereProblem(std::vector(4, lambda), 4, {.N = 8}, beta_norm).landscape, 0.5);
    for (const Constants& side : {proved, attained}) {
      CHECK(side.a_min == doctest::Approx(4 * lambda * square(15.5)).epsilon(target_gap));
      CHECK(side.b_max == doctest::Approx(b_of_identity * square(16.5)).epsilon(target_gap));
      CHECK(side.g_max ==
            doctest::Approx(4 * lambda * b_of_identity * std::pow(16.5, 4)).epsilon(target_gap));
    }
  }
}

TEST_CASE("nearly collinear columns, whose S is poorly rounded, still give a true bound") {
  for (int k = 0; k < 40; ++k) {
    CAPTURE(k);
    // The rows are exact, S has the eigenvalues 2 and 2t², and β* = 0 puts every error in reach.
    const double t = std::ldexp(1'000'003 + 70'001 * k, -40);
    const Data data{.law = Law::file,
                    .dim = 2,
                    .spectrum = {},
                    .beta = {0, 0},
                    .inputs = {1 + t, 1 - t, 1 - t, 1 + t},
                    .labels = {0, 0}};
    const InputLaw law(data);
    ModelSettings model;
    model.width = 1 + k % 2;
    const Site site{.N = 3, .gamma = 1, .depth = 2};
    const auto landscape = linear_landscape(law, data.beta, {2, model.width, 2},
                                            network_start(model, 2, site), model.init, site);
    const double a_min = 8 * square(t * (3 * std::sqrt(model.width) - 0.5));
    CHECK(landscape->proved(0.5).a_min <= a_min * (1 + 1e-9));
    CHECK(landscape->proved(0.5).a_min >= a_min * 0.99);
  }
}

TEST_CASE("Theorem 4 is decided on nearly all of a wide grid") {
  for (const auto& spectrum : {std::vector(3, 0.5), std::vector{2.0, 1.0, 0.3, 0.2, 0.1}}) {
    std::vector<Truth> verdicts;
    for (int k = 0; k < 3 * 4; ++k) {
      const SphereProblem problem(spectrum, 3,
                                  {.N = std::pow(3, k / 3), .gamma = 1, .depth = 2 + k % 3});
      for (const double r : {0.1, 0.4, 1.0}) {
        const Enclosure ball = enclose(*problem.landscape, r);
        for (int e = 0; e < 40; ++e)
          verdicts.push_back(judge(ball, problem.f0, r, std::pow(10, -e / 4.0)).theorem4);
      }
    }
    CHECK(std::ranges::count(verdicts, Truth::undecided) <= 0.005 * verdicts.size());
    CHECK(std::ranges::count(verdicts, Truth::holds) > 0.2 * verdicts.size());
  }
}

TEST_CASE("constants beyond the range of a double still give true bounds") {
  for (const double N : {1e-200, 1e-90, 1e90, 1e200}) {
    for (const double r : {1e-250, 1.0, 1e100}) {
      CAPTURE(N);
      CAPTURE(r);
      const SphereProblem problem({1, 0.5}, 2, {.N = N, .gamma = 1, .depth = 3});
      const Enclosure ball = enclose(*problem.landscape, r);
      CHECK(std::isfinite(ball.proved.a_min));
      CHECK(ball.proved.a_min <= ball.attained.a_min);
      CHECK(ball.proved.b_max >= ball.attained.b_max);
      CHECK(ball.proved.g_max >= ball.attained.g_max);
      CHECK(ball.proved.g_max > 0);
      const Verdict verdict = judge(ball, problem.f0, r, 1e-3);
      CHECK(verdict.p.lower <= verdict.p.upper);
      CHECK(verdict.theorem4 != Truth::holds);
    }
  }
}

}  // namespace
}  // namespace sgdphase
