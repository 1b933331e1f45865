#include "sgdphase/grid/grid.hpp"

#include <fmt/core.h>

#include <cmath>

#include "sgdphase/config/keys.hpp"
#include "sgdphase/ensemble/estimates.hpp"
#include "sgdphase/problem/input_error.hpp"

namespace sgdphase {
namespace {

double absolute_eta(const Axes& axes, double sharpness, double eta) {
  return axes.eta_unit == EtaUnit::sharpness ? eta / sharpness : eta;
}

Ensemble ensemble_at(const Spec& spec, Site site, double eta) {
  Ensemble ensemble{spec.paths, site, eta, spec.grid.r};
  for (double& r : ensemble.radii) r = absolute_radius(spec.grid, site, r);
  return ensemble;
}

void refuse_overflow(const Spec& spec, Site site, const SiteInfo& origin) {
  const Axes& axes = spec.grid;
  const auto refusal = [&](std::string_view keys, std::string_view cause) {
    return InputError(fmt::format("{}: at N = {}, gamma = {}, depth = {}, {}", keys, site.N,
                                  site.gamma, site.depth, cause));
  };
  // G_max is of the order of the squared sharpness, and its bounds grow like r^(4 depth).
  if (!std::isfinite(origin.loss) || !std::isfinite(square(origin.sharpness * site.depth * 16))) {
    throw refusal(
        "grid.N, grid.gamma, grid.depth",
        fmt::format("f(w0) is {:.3g} and the sharpness {:.3g}, too large for the "
                    "constants to fit a double; lower these keys or the scale of the data "
                    "(data.spectrum, data.beta, data.standardize)",
                    origin.loss, origin.sharpness));
  }
  // A start from a file, or of a user's model, may really be flat.
  if (is_network(spec.model.kind) && spec.model.init != Init::file &&
      square(origin.sharpness) == 0) {
    throw refusal("grid.N, grid.gamma, grid.depth",
                  "the sharpness is too small for the constants to fit a double; gamma near "
                  "1/model.width suits any depth");
  }
  const double r = absolute_radius(axes, site, axes.r.back());
  if (!std::isfinite(std::pow(r, 4 * site.depth))) {
    throw refusal("grid.r",
                  fmt::format("the constants on a ball of radius {} overflow a double", r));
  }
  const double eta = absolute_eta(axes, origin.sharpness, axes.eta.back());
  if (!std::isfinite(eta) || eta < 0) {
    throw refusal("grid.eta_unit",
                  fmt::format("the sharpness is {:.3g}, which gives no unit for grid.eta; use "
                              "grid.eta_unit = absolute",
                              origin.sharpness));
  }
}

}  // namespace

GridSize size_of(const Axes& axes) {
  return {std::ssize(axes.depth) * std::ssize(axes.gamma) * std::ssize(axes.N),
          std::ssize(axes.eta), std::ssize(axes.r)};
}

Site site_at(const Axes& axes, Count site) {
  const Count row = site / axes.N.size();
  return {.N = axes.N[site % axes.N.size()],
          .gamma = axes.gamma[row % axes.gamma.size()],
          .depth = axes.depth[row / axes.gamma.size()]};
}

double absolute_radius(const Axes& axes, Site site, double r) {
  return axes.r_unit == RadiusUnit::gamma ? r * site.gamma : r;
}

SiteInfo survey(const Model& model, const Spec& spec, Count index) {
  const Site site = site_at(spec.grid, index);
  const Start start = model.start(site);
  SiteInfo origin{start.loss, start.sharpness};
  refuse_overflow(spec, site, origin);
  return origin;
}

Grid::Grid(const Spec& spec, std::vector<SiteInfo> origins)
    : GridSize(size_of(spec.grid)), spec_(spec), origins_(std::move(origins)) {}

double Grid::radius(Count ball) const {
  return absolute_radius(spec_.grid, site(ball / radii), spec_.grid.r[ball % radii]);
}

double Grid::eta(Count ensemble) const {
  return absolute_eta(spec_.grid, origins_[ensemble / etas].sharpness,
                      spec_.grid.eta[ensemble % etas]);
}

Ensemble Grid::ensemble(Count ensemble) const {
  return ensemble_at(spec_, site(ensemble / etas), eta(ensemble));
}

Tally Grid::tally(std::span<const Count> words) const {
  Tally tally = no_paths();
  tally.assign(words);
  return tally;
}

Count Grid::wanted(Count index, const Tally& tally) const {
  return spec_.paths.count > 0 ? paths_wanted(tally, ensemble(index)) : 0;
}

Grid survey_alone(const Model& model, const Spec& spec) {
  std::vector<SiteInfo> origins(size_of(spec.grid).sites);
  for (Count site = std::ssize(origins); site-- > 0;) origins[site] = survey(model, spec, site);
  return {spec, std::move(origins)};
}

}  // namespace sgdphase
