#pragma once

#include "sgdphase/theory/constants.hpp"

// Bounds on the chance of ever leaving a ball, each at most 1. Below 1, almost every path that
// stays converges. docs/proofs-exits.md states and proves them.

namespace sgdphase {

/// η times a constant. Without steps or noise the constant plays no part, even if it is unbounded.
inline double times_eta(double eta, double constant) {
  return eta == 0 || constant <= 0 ? 0 : eta * constant;
}

/// Theorem S, for the SDE. `reach` is 2√f0/r.
double theorem_s(const Constants& c, double reach, double eta);
/// Theorem S′, for the SDE, where ‖Σ‖ ≤ 4f · noise_norm.
double theorem_s_prime(const Constants& c, double noise_norm, double reach, double eta);

/// Theorem D1, for SGD with the mean of `batch` gradients; infinity is the full batch.
double theorem_d1(const Constants& c, double reach, double eta, double batch);
/// Theorem D2, for SGD on the linear network.
double theorem_d2(const KernelBounds& kernel, double r, double eta, double batch);

/// θ_D of Theorem D1: the mean loss inside the ball falls by 1 − ηθ_D a step.
double sgd_rate(const Constants& c, double eta, double batch);

}  // namespace sgdphase
