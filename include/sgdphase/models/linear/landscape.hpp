#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sgdphase/models/network.hpp"
#include "sgdphase/problem/input_law.hpp"
#include "sgdphase/theory/landscape.hpp"

namespace sgdphase {

/// The linear network around w0. The law must outlive it. `init` and `site` serve only the
/// paper's lemmas, which are stated in terms of N and γ; the proved bounds hold for any start.
std::unique_ptr<Landscape> linear_landscape(const InputLaw& law, std::span<const double> beta_star,
                                            NetworkShape shape, std::vector<double> w0, Init init,
                                            Site site);

/// λ_max(Hf(w)).
double linear_sharpness(const InputLaw& law, std::span<const double> beta_star, NetworkShape shape,
                        std::span<const double> w);

}  // namespace sgdphase
