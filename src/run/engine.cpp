#include "sgdphase/run/engine.hpp"

#include <utility>

namespace sgdphase {

ModelEngine::ModelEngine(const Grid& grid, const Model& model, KeepGoing keep_going)
    : grid_(grid), model_(model), keep_going_(std::move(keep_going)) {}

Enclosure ModelEngine::ball(Count ball) {
  const Count site = ball / grid_.radii;
  if (std::exchange(landscape_site_, site) != site) landscape_ = model_.landscape(grid_.site(site));
  return enclose(*landscape_, grid_.radius(ball));
}

std::optional<Tally> ModelEngine::paths(Count ensemble, Count first, Count count) {
  const Count site = ensemble / grid_.etas;
  if (std::exchange(simulator_site_, site) != site) simulator_ = model_.simulator(grid_.site(site));
  return simulator_->run(grid_.ensemble(ensemble), first, count, keep_going_);
}

}  // namespace sgdphase
