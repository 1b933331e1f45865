#include "sgdphase/cluster/survey.hpp"

#include "sgdphase/cluster/signals.hpp"
#include "sgdphase/cluster/world.hpp"

namespace sgdphase {

std::optional<Grid> survey_together(const Model& model, const Spec& spec) {
  std::vector<SiteInfo> origins(size_of(spec.grid).sites);
  world::together([&] {
    // From the end, where the largest values are: what overflows is then refused at once.
    for (Count site = std::ssize(origins) - 1 - world::rank(); site >= 0 && !stop_requested();
         site -= world::size()) {
      origins[site] = survey(model, spec, site);
    }
  });
  if (world::any(stop_requested())) return std::nullopt;
  world::allreduce_sum({&origins[0].loss, origins.size() * sizeof(SiteInfo) / sizeof(double)});
  return Grid(spec, std::move(origins));
}

}  // namespace sgdphase
