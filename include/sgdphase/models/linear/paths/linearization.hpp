#pragma once

#include "sgdphase/simd/lanewise.hpp"

namespace sgdphase {

/// The network at one point w, as far as a step needs it.
///
/// With u_l = W_L ⋯ W_l and the gains c_l = ‖u_{l+1}‖²/‖u_l‖² of the layers l ≥ 2,
/// Θ = JJᵀ ≽ ‖u_2‖² I + (Σ c_l) ββᵀ, with equality while W_1 has rank one along u_2.
template <class T>
struct Linearization {
  Buffer<T> beta;
  Buffer<T> outward;   ///< J (w − w0)
  Buffer<T> backward;  ///< What the network keeps for descend().
  T squared_distance{};
  T theta{};       ///< ‖u_2‖²
  T gain{};        ///< Σ c_l
  T cross_gain{};  ///< Σ c_l c_k over l ≠ k
};

}  // namespace sgdphase
