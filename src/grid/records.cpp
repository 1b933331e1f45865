#include "sgdphase/grid/records.hpp"

#include <iterator>

namespace sgdphase {

BallRecords::BallRecords(const Grid& grid, Count first)
    : first(first), balls(grid.spec().paths, Level::ball) {}

void BallRecords::append(const Grid& grid, const Enclosure& ball) {
  Cell cell;
  cell.ball = ball;
  cell.eta_max = largest_eta(ball, grid.loss(end() / grid.radii), grid.radius(end()));
  for (double* const eta : {&cell.eta_max.lower, &cell.eta_max.upper, &cell.eta_max.paper}) {
    if (*eta > 0) *eta *= grid.spec().paths.batch;
  }
  balls.append(cell);
  complete.push_back(true);
}

void BallRecords::append_missing() {
  balls.append_blank();
  complete.push_back(false);
}

EnsembleRecords::EnsembleRecords(const Grid& grid, Count first)
    : first(first),
      ensembles(grid.spec().paths, Level::ensemble),
      cells(grid.spec().paths, Level::cell) {}

void EnsembleRecords::append(const Grid& grid, const Tally& tally,
                             std::span<const Enclosure> balls) {
  const Ensemble ensemble = grid.ensemble(end());
  const double f0 = grid.loss(end() / grid.etas);
  const Count paths = simulated_paths(tally.totals);
  Cell cell;
  cell.totals = tally.totals;
  if (paths > 0) cell.estimates = estimate(tally, ensemble);
  cell.estimates.exits.resize(grid.radii);
  ensembles.append(cell);
  for (Count k = 0; k < grid.radii; ++k) {
    cell.verdict = judge(balls[k], f0, ensemble.radii[k], ensemble.eta / ensemble.settings.batch);
    const Proof proof = proof_for(ensemble, cell.verdict);
    cell.counts = tally.radii[k];
    cell.exit = cell.estimates.exits[k];
    cell.phase = phase_of(proof, cell.totals, cell.counts);
    cell.violation = violates(proof, cell.counts.exited, paths, ensemble, grid.cells());
    cells.append(cell);
  }
  std::ranges::copy(tally.words(), std::back_inserter(tallies));
  complete.push_back(true);
}

void EnsembleRecords::append_unfinished(const Grid& grid, const Tally& tally) {
  ensembles.append_blank();
  for (Count k = 0; k < grid.radii; ++k) cells.append_blank();
  std::ranges::copy(tally.words(), std::back_inserter(tallies));
  complete.push_back(false);
}

}  // namespace sgdphase
