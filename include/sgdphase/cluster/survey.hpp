#pragma once

#include <optional>

#include "sgdphase/grid/grid.hpp"

namespace sgdphase {

/// Surveys every site, a share on each rank. Nothing if a stop was requested meanwhile.
/// Collective; throws the same InputError on all ranks.
std::optional<Grid> survey_together(const Model& model, const Spec& spec);

}  // namespace sgdphase
