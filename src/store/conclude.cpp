#include "sgdphase/store/conclude.hpp"

#include <cmath>

namespace sgdphase {
namespace {

Columns critical_columns(const ResultFile& results, const PathSettings& settings, Count first_site,
                         Count sites) {
  const auto [all_sites, etas, radii] = results.size();
  const auto eta = results.read("eta_absolute", first_site * etas, sites * etas);
  const auto cells = [&, per_site = etas * radii](const char* name) {
    return results.read(name, first_site * per_site, sites * per_site);
  };
  const auto done = cells("done");
  const auto probability = cells("exit_probability");
  const auto lower = cells("exit_lower");
  const auto upper = cells("exit_upper");

  Columns columns(settings, Level::critical);
  Cell cell;
  for (Count ball = 0; ball < sites * radii; ++ball) {
    std::vector<ExitPoint> curve;
    for (Count k = 0; k < etas; ++k) {
      const Count ensemble = ball / radii * etas + k;
      const Count at = ensemble * radii + ball % radii;
      if (done[at] == 1) curve.push_back({eta[ensemble], probability[at], {lower[at], upper[at]}});
    }
    cell.critical = curve.size() == etas ? critical_eta(curve) : CriticalEta{};
    columns.append(cell);
  }
  return columns;
}

}  // namespace

Warnings conclude(ResultFile& results, const PathSettings& settings) {
  const Count per_site = results.size().etas * results.size().radii;
  Warnings warnings;
  for_each_batch(results.size().sites, 8 * per_site, [&](Count first, Count sites) {
    results.write(first * results.size().radii, critical_columns(results, settings, first, sites));
    const auto cells = [&](const char* name) {
      return results.read(name, first * per_site, sites * per_site);
    };
    warnings.missing += std::ranges::count(cells("done"), 0);
    if (settings.count > 0) {
      const Count etas = results.size().etas;
      warnings.skipped +=
          std::ranges::count(results.read("n_paths", first * etas, sites * etas), 0);
    }
    warnings.violations += std::ranges::count(cells("violation"), 1);
    if (settings.check) warnings.step_matters += std::ranges::count(cells("step_matters"), 1);
    if (!settings.rare) return;
    const auto share = cells("exit_probability");
    const auto reliable = cells("exit_rare_reliable");
    for (std::size_t k = 0; k < reliable.size(); ++k) {
      if (reliable[k] == 0 && !std::isnan(share[k])) ++warnings.unreliable_rare;
    }
  });
  return warnings;
}

}  // namespace sgdphase
