#include "sgdphase/models/linear/kernel_frame.hpp"

#include <cmath>
#include <utility>

namespace sgdphase {

KernelFrame::KernelFrame(const InputLaw& inputs, const LinearPoint& start) : law(inputs) {
  Spectrum T = symmetric_spectrum(start.form(Ratio::b).dense());
  const double rounding = 1e-14 * law.rank();
  unit = T.values.maxCoeff();
  V = std::move(T.vectors);
  tau = (T.values / unit).array().max(0) + rounding;
  slack = 2 * rounding / tau.minCoeff();
  y0 = V.transpose() * start.error() / std::sqrt(unit);
}

}  // namespace sgdphase
