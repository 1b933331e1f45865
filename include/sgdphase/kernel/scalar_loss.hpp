#pragma once

#include "sgdphase/problem/sample_loss.hpp"

namespace sgdphase {

/// A model's loss on one row for one path. A model's module compiles this apart from the kernel,
/// with leave to reorder sums, so that loops over the weights fill the registers.
template <SampleLoss Loss>
[[gnu::noinline, gnu::flatten]] double scalar_loss(const Loss& model, std::span<const double> w,
                                                   Count sample, std::span<double> gradient,
                                                   std::span<double> scratch) {
  return model.loss(w, sample, gradient, scratch);
}

#define SGDPHASE_SCALAR_LOSS(Loss)                                                             \
  template double sgdphase::scalar_loss(const Loss&, std::span<const double>, sgdphase::Count, \
                                        std::span<double>, std::span<double>)

}  // namespace sgdphase
