#pragma once

#include "sgdphase/simd/extent.hpp"

namespace sgdphase {

/// The network at one point w, as far as a step needs it.
///
/// With u_l = W_L ⋯ W_l and the gains c_l = ‖u_{l+1}‖²/‖u_l‖² of the layers l ≥ 2,
/// Θ = JJᵀ ≽ ‖u_2‖² I + (Σ c_l) ββᵀ, with equality while W_1 has rank one along u_2.
template <class T, int N, int Backward = 0>
struct Linearization {
  Linearization(int room, int backward_room) : beta(room), outward(room), backward(backward_room) {}

  BufferOf<T, N> beta;
  BufferOf<T, N> outward;          ///< J (w − w0)
  BufferOf<T, Backward> backward;  ///< What the network keeps for descend().
  T squared_distance{};
  T theta{};       ///< ‖u_2‖²
  T gain{};        ///< Σ c_l
  T cross_gain{};  ///< Σ c_l c_k over l ≠ k
};

}  // namespace sgdphase
