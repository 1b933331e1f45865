#pragma once

#include "sgdphase/theory/constants.hpp"

namespace sgdphase {

/// What the theory needs of a model at one site.
class Landscape {
 public:
  virtual ~Landscape() = default;
};

/// Both sides of the constants on the ball of radius r around w0.
Enclosure enclose(const Landscape& landscape, double r);

}  // namespace sgdphase
