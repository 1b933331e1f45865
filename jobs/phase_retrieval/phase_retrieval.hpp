#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "sgdphase/problem/setup.hpp"

/// Recovers a signal w from intensities y_i = (x_i · w)², with ℓ_i = c_i ((x_i · w)² − y_i)².
class PhaseRetrieval {
 public:
  using Count = sgdphase::Count;

  /// Each is a key under [model], and an axis when it is given several values.
  static std::vector<sgdphase::Parameter> parameters() {
    return {{.name = "damping",
             .fallback = 0,
             .help = "Weights a sample by c = (1 + y)^-damping.",
             .min = 0}};
  }
  /// A sweep need not give these.
  static std::vector<std::string> unused_keys() {
    return {"grid.depth", "model.width", "model.init", "model.spread", "model.seed"};
  }

  PhaseRetrieval(const sgdphase::ModelSettings& settings, const sgdphase::Data& data,
                 sgdphase::Site site)
      : data_(data), site_(site) {
    const double damping = settings.parameter("damping");
    for (const double y : data.labels) c_.push_back(std::pow(1 + std::abs(y), -damping));
  }

  /// w0 = (N, γ, …, γ).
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
    const T slope = 4.0 * c_[sample] * residual * amplitude;
    for (std::size_t j = 0; j < x.size(); ++j) gradient[j] = slope * x[j];
    return c_[sample] * residual * residual;
  }

 private:
  const sgdphase::Data& data_;
  sgdphase::Site site_;
  std::vector<double> c_;
};
