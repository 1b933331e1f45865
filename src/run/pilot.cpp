#include "sgdphase/run/pilot.hpp"

#include <ctime>
#include <numbers>
#include <numeric>

#include "sgdphase/ensemble/splitting.hpp"
#include "sgdphase/grid/records.hpp"
#include "sgdphase/run/work_unit.hpp"

namespace sgdphase {
namespace {

/// Not wall-clock time, since pilots run on busy login nodes.
double processor_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

/// The costs of items in golden-ratio order, any beginning of which is spread evenly, until `end`.
template <class Cost>
std::vector<double> sample_costs(Count items, double end, Cost cost) {
  auto stride = static_cast<Count>(items / std::numbers::phi);
  while (std::gcd(stride, items) != 1) ++stride;
  std::vector<double> costs;
  for (Count item = items / 2; costs.empty() || (costs.size() < items && processor_seconds() < end);
       item = (item + stride) % items) {
    costs.push_back(cost(item));
  }
  return costs;
}

/// Where paths.precision would stop the ensemble if it went on exiting as `sample` did.
Count expected_paths(const Grid& grid, Count ensemble, const Tally& sample) {
  Tally scaled = grid.no_paths();
  for (Count& n = scaled.totals.paths; grid.wanted(ensemble, scaled) > n;) {
    n = grid.wanted(ensemble, scaled);
    for (Count k = 0; k < grid.radii; ++k) {
      scaled.radii[k].exited = 1.0 * n * sample.radii[k].exited / sample.totals.paths;
    }
  }
  return scaled.totals.paths;
}

/// Runs one block of the size that a sweep would use, if a few paths show that there is time.
double ensemble_cost(const Grid& grid, const Model& model, Count index, double seconds,
                     bool& cut_short) {
  const Count wanted = grid.wanted(index, grid.no_paths());
  if (wanted == 0) return 0;
  const Ensemble ensemble = grid.ensemble(index);
  const auto simulator = model.simulator(ensemble.site);
  const Count least = ensemble.settings.rare ? paths_per_replica : fewest_paths;
  for (Count paths = std::min(wanted, least);;) {
    const double start = processor_seconds();
    const auto tally = simulator->run(ensemble, 0, paths,
                                      [&] { return processor_seconds() < start + 4 * seconds; });
    const double spent = processor_seconds() - start;
    cut_short = cut_short || !tally;
    if (ensemble.deterministic()) return spent;  // One path stands for all.
    const Count more =
        std::min({wanted, Count{512}, static_cast<Count>(seconds / 16 * paths / (spent + 1e-9))});
    if (!tally || more < 2 * paths) {
      return spent / paths * (tally ? expected_paths(grid, index, *tally) : wanted);
    }
    paths = more;
  }
}

double scaled_sum(const std::vector<double>& costs, Count items) {
  return std::reduce(costs.begin(), costs.end()) * items / costs.size();
}

}  // namespace

double Pilot::ball_seconds(const GridSize& size) const { return scaled_sum(balls, size.balls()); }

double Pilot::ensemble_seconds(const GridSize& size) const {
  return scaled_sum(ensembles, size.ensembles());
}

Pilot run_pilot(const Grid& grid, double seconds) {
  Pilot pilot;
  Problems problems(grid.spec());
  std::vector<Enclosure> balls;
  pilot.balls = sample_costs(grid.balls(), processor_seconds() + seconds / 4, [&](Count ball) {
    const double start = processor_seconds();
    balls.assign(
        grid.radii,
        enclose(*problems.at(ball / grid.radii)->model->landscape(grid.site(ball / grid.radii)),
                grid.radius(ball)));
    return processor_seconds() - start;
  });
  pilot.ensembles =
      sample_costs(grid.ensembles(), processor_seconds() + seconds * 3 / 4, [&](Count ensemble) {
        // The verdicts are all there is to a sweep without paths, and cost the same on any ball.
        const double start = processor_seconds();
        Records(grid, Record::ensemble, ensemble).append_ensemble(grid.no_paths(), balls);
        const double judging = processor_seconds() - start;
        return judging + ensemble_cost(grid, *problems.at(grid.site_of(ensemble))->model, ensemble,
                                       seconds, pilot.cut_short);
      });
  return pilot;
}

}  // namespace sgdphase
