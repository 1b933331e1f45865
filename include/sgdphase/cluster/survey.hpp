#pragma once

#include <optional>

#include "sgdphase/grid/grid.hpp"

namespace sgdphase {

/// Surveys every site, a share on each rank. Nothing if any rank gave up meanwhile.
/// Collective; throws the same InputError on all ranks.
std::optional<Grid> survey_together(const Spec& spec, const KeepGoing& keep_going);

}  // namespace sgdphase
