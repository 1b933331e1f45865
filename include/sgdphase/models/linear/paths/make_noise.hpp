#pragma once

#include <memory>

#include "sgdphase/models/linear/paths/law_noise.hpp"
#include "sgdphase/models/linear/paths/table_noise.hpp"

namespace sgdphase {

template <class T>
std::unique_ptr<Noise<T>> make_noise(const WhitenedInputs& inputs) {
  if (inputs.law == Law::file) return std::make_unique<TableNoise<T>>(inputs);
  // The sphere in one dimension is Rademacher's law.
  if (inputs.law == Law::rademacher || (inputs.law == Law::sphere && inputs.full_dim == 1)) {
    return std::make_unique<RademacherNoise<T>>(inputs);
  }
  return std::make_unique<EllipticalNoise<T>>(inputs);
}

}  // namespace sgdphase
