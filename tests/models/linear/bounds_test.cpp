#include <doctest/doctest.h>

#include <array>

#include "random_problem.hpp"
#include "sgdphase/models/linear/cone.hpp"
#include "sgdphase/models/linear/point.hpp"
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

/// The searches are not told the bounds, so they do not stop short of them.
Constants check_bounds_against_points(RandomProblem& problem, const InputLaw& law, double r) {
  const auto landscape = problem.landscape(law);
  const Constants proved = landscape->proved(r);
  REQUIRE((proved.a_min >= 0 && std::isfinite(proved.b_max) && std::isfinite(proved.g_max)));
  std::vector<Point> points{search_ball(*landscape, Ratio::a, r, 0).point,
                            search_ball(*landscape, Ratio::b, r, infinity).point,
                            search_ball(*landscape, Ratio::g, r, infinity).point};
  for (int sample = 0; sample < 5; ++sample) {
    const Vector w = as_vector(problem.w0) + r * problem.scale(0.2, 1) * problem.direction();
    points.emplace_back(w.begin(), w.end());
  }
  Point unused(problem.w0.size());
  for (const Point& w : points) {
    if (w.empty()) continue;
    const auto at_w = [&](Ratio ratio) { return landscape->evaluate(ratio, w, unused); };
    // The paper's bound on a can be exact, and has no margin.
    CHECK(at_w(Ratio::a) >= proved.a_min * (1 - 1e-14));
    CHECK(at_w(Ratio::b) <= proved.b_max);
    CHECK(at_w(Ratio::g) <= proved.g_max);
    CHECK(at_w(Ratio::a) <= 2 * proved.h_max);
    CHECK(linear_sharpness(law, problem.data.beta, problem.shape, w) <= proved.h_max);
  }
  return proved;
}

TEST_CASE("no point crosses a bound of a wide or deep network, or one with many inputs") {
  int informative = 0;
  for (int seed = 0; seed < 135; ++seed) {
    CAPTURE(seed);
    constexpr std::array<NetworkShape, 4> largest{{{4, 24, 4}, {45, 6, 3}, {3, 3, 12}, {2, 2, 45}}};
    RandomProblem problem(seed, largest[seed % 4]);
    const InputLaw law(problem.data);
    const double r = problem.scale(1e-3, 1) * problem.site.gamma / problem.shape.depth;
    informative += check_bounds_against_points(problem, law, r).a_min > 0 ? 1 : 0;
  }
  CHECK(informative > 100);
}

TEST_CASE("no sampled or optimised point of a linear network crosses a proved bound") {
  for (int seed = 0; seed < 630; ++seed) {
    RandomProblem problem(seed);
    const InputLaw law(problem.data);
    const auto landscape = problem.landscape(law);
    const double r = seed % 3 == 0 ? problem.scale(1e-8, 30) : problem.scale(0.01, 3);
    CAPTURE(seed);
    CAPTURE(r);
    const Constants proved = check_bounds_against_points(problem, law, r);

    const Constants paper = landscape->paper(r);
    const bool applies =
        law.law() != Law::gaussian && problem.model.init <= Init::random && problem.shape.depth > 1;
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
    const Enclosure ball = enclose(*problem.landscape(law), 1e-9);
    const Constants& proved = ball.proved;
    const Constants& attained = ball.attained;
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
    if (problem.shape.depth == 1) continue;
    const InputLaw law(problem.data);
    const LinearTask task(law, problem.data.beta, problem.shape);
    const GainBounds bounds(task, problem.w0, RunNorms(task, problem.w0));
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
  const auto [A, B, G, H] =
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
    const Enclosure ball =
        enclose(*SphereProblem(std::vector(4, lambda), 4, {.N = 8}, beta_norm).landscape, 0.5);
    for (const Constants& side : {ball.proved, ball.attained}) {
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
      CHECK(ball.obstacle == Obstacle::none);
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

TEST_CASE("no scale of weights, inputs and labels turns the enclosure over") {
  for (int seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    RandomProblem problem(seed);
    const double weights = problem.scale(1e-90, 1e60);
    const double inputs = problem.scale(1e-50, 1e50);
    const double labels = seed % 2 == 0 ? 1 : problem.scale(1e-100, 1e30);
    for (double& w : problem.w0) w *= weights;
    for (double& x : problem.data.inputs) x *= inputs;
    for (double& lambda : problem.data.spectrum) lambda *= square(inputs);
    for (double& beta : problem.data.beta) beta *= labels;
    problem.site.N *= weights;
    problem.site.gamma *= weights;
    const InputLaw law(problem.data);
    CHECK(enclose(*problem.landscape(law), weights * problem.scale(0.01, 1)).obstacle ==
          Obstacle::none);
  }
}

TEST_CASE("a product that underflows on its way still bounds g") {
  const Site site{.N = 3e-66, .gamma = 3e-66, .depth = 3};
  const Enclosure ball = enclose(*SphereProblem({1e100, 1e100}, 4, site).landscape, 1e-66);
  CHECK(ball.attained.g_max > 1e-130);
  CHECK(ball.proved.g_max >= ball.attained.g_max);
  CHECK(ball.proved.g_max < 10 * ball.attained.g_max);
}

/// Width 48 and a Gaussian start.
struct WideProblem {
  WideProblem(const std::vector<double>& spectrum, int depth)
      : data{.dim = static_cast<int>(spectrum.size()),
             .spectrum = spectrum,
             .beta = std::vector(spectrum.size(), 1.0)},
        law(data) {
    const ModelSettings model{.width = 48, .init = Init::gaussian};
    const Site site{.depth = depth};
    landscape = linear_landscape(law, data.beta, {data.dim, 48, depth},
                                 network_start(model, data.dim, site), model.init, site);
  }

  Data data;
  InputLaw law;
  std::unique_ptr<Landscape> landscape;
};

TEST_CASE("with one input the gap of a is of second order in r") {
  const WideProblem problem({1}, 4);
  const auto gap = [&](double r) {
    return 1 - problem.landscape->proved(r).a_min /
                   search_ball(*problem.landscape, Ratio::a, r, 0).value;
  };
  CHECK(gap(0.02) > 0);
  CHECK(gap(0.02) < gap(0.2) / 50);
}

TEST_CASE("the least a that is found falls with r, to 0 once the ball holds a saddle") {
  for (const int depth : {2, 3}) {
    const WideProblem problem({1, 1, 1}, depth);
    const double at_start = search_ball(*problem.landscape, Ratio::a, 1e-9, 0).value;
    double last = at_start;
    for (const double r : {1, 3, 4, 5, 7, 12, 50}) {
      const double found = search_ball(*problem.landscape, Ratio::a, r, 0).value;
      CHECK(found <= last + 1e-12 * at_start);
      last = found;
    }
    CHECK(last < 1e-12 * at_start);
  }
}

TEST_CASE("at depth 1 the constants are those of least squares") {
  const SphereProblem problem({2, 0.5}, 4, {.depth = 1});
  const Enclosure ball = enclose(*problem.landscape, 10);
  CHECK(std::isnan(ball.paper.a_min));
  CHECK(ball.proved.h_max == doctest::Approx(4));
  for (const Constants& side : {ball.proved, ball.attained}) {  // 𝒩(Y) = Tr(Y) I/2
    CHECK(side.a_min == doctest::Approx(2).epsilon(target_gap));
    CHECK(side.b_max == doctest::Approx(1.25).epsilon(target_gap));
    CHECK(side.g_max == doctest::Approx(8.5).epsilon(target_gap));
  }
  CHECK(largest_sgd_eta(ball, problem.f0, 10, {infinity}) == doctest::Approx(0.5));
}

/// Theorem 4 from the weights w0 = (first layer, last) of width 1.
Verdict verdict_on(const Data& data, const Point& w0, double r, double eta) {
  const InputLaw law(data);
  const NetworkShape shape{data.dim, 1, 2};
  const double f0 = LinearPoint(LinearTask(law, data.beta, shape), w0).error().squaredNorm();
  return judge(enclose(*linear_landscape(law, data.beta, shape, w0, Init::file, {}), r), f0, r,
               eta);
}

TEST_CASE("rounding neither refutes a noiseless table nor makes a near fit certain") {
  for (int k = 1; k <= 30; ++k) {
    const Data one_row{
        .law = Law::file, .dim = 2, .beta = {1, 1}, .inputs = {0.1 * k, 0.7}, .labels = {0}};
    CHECK(verdict_on(one_row, {0, 0, 30}, 1, 1e30).theorem4 != Truth::fails);
    CHECK(verdict_on(one_row, {0, 0, 30}, 1, 1).theorem4 == Truth::holds);
  }
  const Data third{.dim = 1, .spectrum = {1}, .beta = {1}};
  CHECK(verdict_on(third, {1.0 / 3, 3}, 1e-18, 1e-3).theorem4 == Truth::undecided);
  CHECK(verdict_on(third, {1.0 / 3, 3}, 0.1, 1e-3).theorem4 == Truth::holds);
  CHECK(verdict_on(third, {1.0 / 3, 3}, 0.1, 1e-3).p.upper > 0);
  const Data tiny{.dim = 1, .spectrum = {1}, .beta = {1e-170}};  // f0 underflows.
  CHECK(verdict_on(tiny, {0, 3}, 1e-180, 1e-3).theorem4 != Truth::holds);
}

TEST_CASE("nothing holds where a direction of the table is lost, or the labels cannot be fitted") {
  Data data{
      .law = Law::file, .dim = 2, .beta = {1000, -999}, .inputs = {1, 1, 1, 1}, .labels = {0, 0}};
  const auto verdict = [&] { return verdict_on(data, {0, 0, 20}, 0.5, 1e-5); };
  CHECK((verdict().theorem4 == Truth::holds && verdict().p_sgd < 1));
  data.inputs.back() = 1.0000005;
  CHECK((verdict().theorem4 != Truth::holds && verdict().p_sgd == 1 && verdict().p_sharp == 1));
  data.inputs.back() = 1;
  for (double* part : {&data.noise, &data.misfit}) {
    *part = 1e-3;
    CHECK((verdict().theorem4 == Truth::fails && verdict().p_sgd == 1 && verdict().p_sharp == 1));
    *part = 0;
  }
}

}  // namespace
}  // namespace sgdphase
