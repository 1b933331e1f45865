#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "sgdphase/numeric/hash.hpp"
#include "virtual_cluster.hpp"

namespace sgdphase {
namespace {

Spec counting_sweep(int etas, int radii, int sites, Count paths) {
  const auto up_to = [](int n) {
    std::vector<double> values(n);
    std::iota(values.begin(), values.end(), 1);
    return values;
  };
  Draft draft;
  draft.grid = {
      .eta = up_to(etas), .r = up_to(radii), .N = up_to(sites), .gamma = {1}, .depth = {2}};
  draft.paths.count = paths;
  return Spec(draft);
}

/// From 10 µs to 10 ms a path, with no pattern.
double erratic_path_cost(Count ensemble) {
  return 1e-5 * std::pow(10, hash_with(0, ensemble) % 301 / 100.0);
}

TEST_CASE("every path is run once and every ensemble written once, on any grid and any ranks") {
  std::mt19937 random(1);
  const auto from_1_to = [&](int most) { return std::uniform_int_distribution(1, most)(random); };
  for (int trial = 0; trial < 200; ++trial) {
    const Count paths = std::pow(10, from_1_to(500) / 100.0) - 1;
    const Spec spec = counting_sweep(from_1_to(6), from_1_to(3), from_1_to(6), paths);
    const VirtualRun run =
        run_virtually(spec, {erratic_path_cost, 0.03, 1e-5, 1e-3}, from_1_to(40));
    CAPTURE(trial);
    REQUIRE(run.finished);
    std::multimap<Count, double> expected;
    for (Count k = 0; k < spec.shape(scope::ensemble).size(); ++k)
      expected.emplace(k, paths * (paths - 1) / 2);
    REQUIRE(run.steps == expected);
  }
}

TEST_CASE("one cell with a million paths keeps every rank busy") {
  const VirtualCosts costs{[](Count) { return 1e-3; }, 0.03, 1e-5, 1e-3};
  CHECK(run_virtually(counting_sweep(1, 1, 1, 1'000'000), costs, 64).efficiency > 0.95);
}

TEST_CASE("a costly last cell leaves no tail") {
  const auto cost = [](Count ensemble) { return ensemble == 399 ? 0.02 : 1e-4; };
  CHECK(run_virtually(counting_sweep(20, 2, 20, 10'000), {cost, 0.03, 1e-5, 1e-3}, 16).efficiency >
        0.95);
}

TEST_CASE("no unit of a long run takes half a minute, so a kill loses little") {
  const VirtualRun run = run_virtually(counting_sweep(5, 1, 5, 1'000'000), {erratic_path_cost}, 4);
  CHECK(run.seconds > 3600);
  CHECK(run.longest_unit < 30);
}

TEST_CASE("a cheap ensemble does not tempt a worker into a long block of the next") {
  const auto cost = [](Count ensemble) { return ensemble % 2 == 0 ? 0.5 : 1e-6; };
  CHECK(run_virtually(counting_sweep(2, 1, 3, 1000), {cost}, 1).longest_unit < 30);
}

TEST_CASE("a checkpoint holds only the paths before the first missing block") {
  const Spec spec = counting_sweep(1, 1, 1, 100'000);
  const Grid grid(spec, {{1, 1, 1}});
  SweepScheduler scheduler(grid, {{Enclosure{}}, {false}}, 3);
  const auto report_of = [&](Count paths, Count finished) {
    Tally tally = grid.no_paths();
    tally.totals.paths = paths;
    return Report{{.finished = finished,
                   .gave_back = finished == 0,
                   .seconds = 1,
                   .paths = paths,
                   .path_seconds = 1},
                  {},
                  tally.words()};
  };
  const auto saved_paths = [&](const Task& task, double now) {
    return grid.tally(scheduler.receive(task, report_of(task.count, task.count), now).value().words)
        .totals.paths;
  };

  CHECK(!scheduler.receive(scheduler.next(0).value().head, report_of(16, 0), 0));
  const Task early = scheduler.next(0).value().head;
  const Task late = scheduler.next(0).value().head;
  CHECK(saved_paths(late, 10) == 16);
  CHECK(saved_paths(early, 20) == 16 + early.count + late.count);
}

}  // namespace
}  // namespace sgdphase
