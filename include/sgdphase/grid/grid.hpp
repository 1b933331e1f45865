#pragma once

#include <algorithm>
#include <vector>

#include "sgdphase/config/spec.hpp"
#include "sgdphase/models/model.hpp"

namespace sgdphase {

/// Sites are numbered along (depth, γ, N), balls along (site, r), ensembles along (site, η) and
/// cells along (site, η, r), the last index fastest.
struct GridSize {
  Count sites = 0;
  Count etas = 0;
  Count radii = 0;

  Count balls() const { return sites * radii; }
  Count ensembles() const { return sites * etas; }
  Count cells() const { return sites * etas * radii; }
};

GridSize size_of(const Axes& axes);
Site site_at(const Axes& axes, Count site);
double absolute_radius(const Axes& axes, Site site, double r);

/// What is known of a site before any work is handed out.
struct SiteInfo {
  double loss = 0;
  double sharpness = 0;
};

/// Throws InputError for a site whose numbers do not fit a double.
SiteInfo survey(const Model& model, const Spec& spec, Count site);

/// A sweep with its units resolved. The Spec must outlive it.
class Grid : public GridSize {
 public:
  Grid(const Spec& spec, std::vector<SiteInfo> origins);

  const Spec& spec() const { return spec_; }
  Site site(Count site) const { return site_at(spec_.grid, site); }
  double loss(Count site) const { return origins_[site].loss; }
  double sharpness(Count site) const { return origins_[site].sharpness; }
  double radius(Count ball) const;
  double eta(Count ensemble) const;
  Ensemble ensemble(Count ensemble) const;

  Tally no_paths() const { return {spec_.paths, spec_.grid.r.size()}; }
  Count tally_words() const { return std::ssize(no_paths().words()); }
  Tally tally(std::span<const Count> words) const;
  /// How many paths the ensemble should have before asking again; it is complete if it has them.
  Count wanted(Count ensemble, const Tally& tally) const;

 private:
  const Spec& spec_;
  std::vector<SiteInfo> origins_;
};

/// Surveys every site in this process, from the end, where overflow is likeliest.
Grid survey_alone(const Model& model, const Spec& spec);

/// How many items of `numbers` numbers each to hold in memory at a time.
inline Count batch_size(Count numbers) { return std::max<Count>(1, (1 << 19) / numbers); }

/// Calls visit(first, count) for batches that cover `items` items.
template <class Visit>
void for_each_batch(Count items, Count numbers, Visit visit) {
  const Count size = batch_size(numbers);
  for (Count first = 0; first < items; first += size) visit(first, std::min(size, items - first));
}

}  // namespace sgdphase
