#include "sgdphase/run/engine.hpp"

#include <utility>

namespace sgdphase {

ModelEngine::ModelEngine(const Grid& grid, KeepGoing keep_going)
    : grid_(grid), problems_(grid.spec()), keep_going_(std::move(keep_going)) {}

template <class Part>
const Part& ModelEngine::part_at(Count site, AtSite<Part>& latest,
                                 std::unique_ptr<Part> (Model::*make)(Site) const) {
  if (std::exchange(latest.site, site) != site) {
    latest.part.reset();
    latest.problem = problems_.at(site);
    latest.part = (*latest.problem->model.*make)(grid_.site(site));
  }
  return *latest.part;
}

Enclosure ModelEngine::ball(Count ball) {
  return enclose(part_at(ball / grid_.radii, landscape_, &Model::landscape), grid_.radius(ball));
}

bool ModelEngine::paths(Count index, const BlockQueue& queue) {
  return part_at(grid_.site_of(index), simulator_, &Model::simulator).run(queue, keep_going_);
}

}  // namespace sgdphase
