#pragma once

#include <span>
#include <vector>

#include "sgdphase/problem/setup.hpp"

/// Recovers a signal w from intensities y_i = (x_i · w)², with ℓ_i = ((x_i · w)² − y_i)².
class PhaseRetrieval {
 public:
  using Count = sgdphase::Count;

  PhaseRetrieval(const sgdphase::ModelSettings& /*settings*/, const sgdphase::Data& data,
                 sgdphase::Site site)
      : data_(data), site_(site) {}

  /// w0 = (N, γ, …, γ). The depth is not used.
  std::vector<double> start() const {
    std::vector<double> w0(data_.dim, site_.gamma);
    w0[0] = site_.N;
    return w0;
  }
  Count samples() const { return data_.samples(); }
  Count scratch_size() const { return 0; }

  template <class T>
  T loss(std::span<const T> w, Count sample, std::span<T> gradient,
         std::span<T> /*scratch*/) const {
    const std::span<const double> x = data_.input(sample);
    T amplitude = 0.0;
    for (std::size_t j = 0; j < x.size(); ++j) amplitude += x[j] * w[j];
    const T residual = amplitude * amplitude - data_.labels[sample];
    for (std::size_t j = 0; j < x.size(); ++j) gradient[j] = 4.0 * residual * amplitude * x[j];
    return residual * residual;
  }

 private:
  const sgdphase::Data& data_;
  sgdphase::Site site_;
};
