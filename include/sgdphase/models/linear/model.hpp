#pragma once

#include "sgdphase/models/model.hpp"

namespace sgdphase {

/// The paper's deep linear network.
std::unique_ptr<Model> linear_model(const ModelSettings& settings, const Data& data);

}  // namespace sgdphase
