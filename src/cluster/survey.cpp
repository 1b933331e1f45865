#include "sgdphase/cluster/survey.hpp"

#include "sgdphase/cluster/world.hpp"

namespace sgdphase {

std::optional<Grid> survey_together(const Spec& spec, const KeepGoing& keep_going) {
  std::vector<SiteInfo> infos(spec.shape(scope::site).size());
  // A run of sites for each rank, so that few of them build each model. From its end, where the
  // largest values are: what overflows is then refused at once.
  const Count first = std::ssize(infos) * world::rank() / world::size();
  Count end = std::ssize(infos) * (world::rank() + 1) / world::size();
  world::together([&] {
    for (Problems problems(spec); end > first && keep_going(); --end) {
      infos[end - 1] = survey(spec, *problems.at(end - 1), end - 1);
    }
  });
  if (world::any(end > first)) return std::nullopt;
  world::allreduce_sum({&infos[0].loss, infos.size() * sizeof(SiteInfo) / sizeof(double)});
  return Grid(spec, std::move(infos));
}

}  // namespace sgdphase
