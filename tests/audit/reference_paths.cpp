// Paths straight from the definitions, sharing no code with the program. reference.py drives it.
//
//   ℓ_i = (prediction(w, x_i) − y_i − σξ)², and f is its mean over the rows and the normal ξ.
//   SGD: w′ = w − ηg + b(w − previous w), where g is the mean gradient of m independent draws.
//   SDE: dw = −∇f dt + noise whose covariance is η/m times a draw's, by Euler–Maruyama.

#include <xsimd/xsimd.hpp>

#include <array>
#include <cstdint>
#include <iostream>
#include <numbers>
#include <string>
#include <vector>

namespace reference {
namespace {

using Real = xsimd::batch<double>;  // One path a lane.
using Reals = std::vector<Real>;
constexpr std::size_t lanes = Real::size;
constexpr double tiny = 1e-300;

std::array<double, lanes> unpacked(const Real& x) {
  std::array<double, lanes> values{};
  x.store_unaligned(values.data());
  return values;
}

/// SplitMix64.
class Random {
 public:
  explicit Random(std::uint64_t seed) : counter_(seed * 0xd1342543de82ef95U) {}

  Real uniform() {
    std::array<double, lanes> values{};
    for (double& value : values) {
      std::uint64_t z = counter_ += 0x9e3779b97f4a7c15U;
      z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
      z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
      value = (static_cast<std::int64_t>(z >> 12U) + 0.5) * 0x1p-52;
    }
    return Real::load_unaligned(values.data());
  }

  Real normal() {
    has_spare_ = !has_spare_;
    if (!has_spare_) return spare_;
    const Real radius = sqrt(-2.0 * log(uniform()));
    const auto [sine, cosine] = sincos(2 * std::numbers::pi * uniform());
    spare_ = radius * sine;
    return radius * cosine;
  }

 private:
  std::uint64_t counter_;
  Real spare_ = 0.0;
  bool has_spare_ = false;
};

struct Job {
  explicit Job(std::istream& in) {
    in >> kind >> dynamics >> n >> d >> width >> depth >> D >> batch >> eta >> momentum >> sigma >>
        horizon >> tolerance >> stop_radius >> max_steps >> share >> count >> seed;
    for (const auto& [values, size] : {std::pair{&x, n * d}, {&y, n}, {&w0, D}}) {
      for (double value = 0; std::ssize(*values) < size && in >> value;)
        values->emplace_back(value);
    }
  }

  std::string kind, dynamics;
  int n = 0, d = 0, width = 0, depth = 0, D = 0, batch = 0;
  double eta = 0, momentum = 0, sigma = 0, horizon = 0, tolerance = 0, stop_radius = 0;
  double max_steps = 0, share = 0;
  std::int64_t count = 0, seed = 0;
  Reals x, y, w0;
};

/// The prediction for one input, and its gradient J.
class Predictor {
 public:
  explicit Predictor(const Job& job)
      : job_(job),
        is_tanh_(job.kind == "tanh"),
        is_relu_(job.kind == "relu"),
        is_user_(job.kind == "user"),
        units_(job.depth + 1, Reals(job.width + job.d)),
        back_(units_[0]),
        next_(units_[0]) {}

  Real operator()(const Real* w, const Real* x, Real* J) {
    const int depth = is_user_ ? 1 : job_.depth;
    const auto rows = [&](int layer) { return layer == depth - 1 ? 1 : job_.width; };
    const auto columns = [&](int layer) { return layer == 0 ? job_.d : job_.width; };
    std::copy_n(x, job_.d, units_[0].begin());
    for (int l = 0, at = 0; l < depth; ++l) {
      for (int i = 0; i < rows(l); ++i) {
        Real z(0.0);
        for (int j = 0; j < columns(l); ++j) z += w[at++] * units_[l][j];
        units_[l + 1][i] = l == depth - 1 ? z : activation(z);
      }
    }
    const Real output = units_[depth][0];
    back_[0] = is_user_ ? 2.0 * output : Real(1.0);
    for (int l = depth - 1, at = job_.D; l >= 0; --l) {
      at -= rows(l) * columns(l);
      for (int j = 0; j < columns(l); ++j) {
        Real sum(0.0);
        for (int i = 0; i < rows(l); ++i) {
          J[at + i * columns(l) + j] = back_[i] * units_[l][j];
          sum += back_[i] * w[at + i * columns(l) + j];
        }
        next_[j] = sum * slope(units_[l][j]);
      }
      back_.swap(next_);
    }
    return is_user_ ? output * output : output;
  }

 private:
  Real activation(const Real& z) const {
    return is_tanh_ ? tanh(z) : is_relu_ ? max(z, Real(0.0)) : z;
  }
  Real slope(const Real& unit) const {
    if (is_relu_) return select(unit > 0.0, Real(1.0), Real(0.0));
    return is_tanh_ ? 1.0 - unit * unit : Real(1.0);
  }

  const Job& job_;
  bool is_tanh_, is_relu_, is_user_;
  std::vector<Reals> units_;
  Reals back_, next_;
};

class Paths {
 public:
  explicit Paths(const Job& job)
      : job_(job),
        predict_(job),
        random_(job.seed),
        w_(job.w0),
        move_(job.D, Real(0.0)),
        g_(move_),
        e_(job.n),
        J_(job.n * job.D, Real(0.0)),
        old_J_(J_) {}

  /// Writes each path's outcome, farthest distance, time, loss and steps, as doubles.
  void run(std::ostream& out) {
    evaluate();
    const double target = job_.tolerance * unpacked(f_)[0];
    std::array<bool, lanes> counted{};
    std::int64_t started = 0;
    for (bool& flag : counted) flag = started++ < job_.count;
    for (std::int64_t finished = 0; finished < job_.count;) {
      step();
      Real outcome = select(steps_ >= job_.max_steps, Real(3.0), Real(-1.0));
      outcome = select(time_ >= job_.horizon * (1 - 1e-9), Real(2.0), outcome);
      outcome = select(f_ <= target, Real(0.0), outcome);
      outcome = select(farthest_ <= job_.stop_radius, outcome, Real(1.0));
      if (!any(outcome >= 0.0)) continue;
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        if (unpacked(outcome)[lane] < 0) continue;
        for (const Real& value : {outcome, farthest_, time_, f_, steps_}) {
          const double number = unpacked(value)[lane];
          if (counted[lane]) out.write(reinterpret_cast<const char*>(&number), sizeof(number));
        }
        finished += counted[lane] ? 1 : 0;
        counted[lane] = started++ < job_.count;
      }
      restart(outcome >= 0.0);
    }
  }

 private:
  void evaluate() {
    f_ = Real(job_.sigma * job_.sigma);
    for (int i = 0; i < job_.n; ++i) {
      e_[i] = predict_(w_.data(), &job_.x[i * job_.d], &J_[i * job_.D]) - job_.y[i];
      f_ += e_[i] * e_[i] * (1.0 / job_.n);
    }
  }

  void restart(const Real::batch_bool_type& ended) {
    for (int k = 0; k < job_.D; ++k) {
      w_[k] = select(ended, job_.w0[k], w_[k]);
      move_[k] = select(ended, Real(0.0), move_[k]);
    }
    for (Real* value : {&time_, &steps_, &farthest_, &distance_}) {
      *value = select(ended, Real(0.0), *value);
    }
    evaluate();
  }

  Real label_noise() { return job_.sigma > 0 ? job_.sigma * random_.normal() : Real(0.0); }

  void sgd_move() {
    for (Real& entry : move_) entry *= job_.momentum;
    for (int draw = 0; draw < job_.batch; ++draw) {
      const Real row = floor(random_.uniform() * static_cast<double>(job_.n));
      const Real noise = label_noise();
      for (int i = 0; i < job_.n; ++i) {
        const Real factor =
            select(row == 1.0 * i, (e_[i] - noise) * (2 * job_.eta / job_.batch), Real(0.0));
        for (int k = 0; k < job_.D; ++k) move_[k] -= factor * J_[i * job_.D + k];
      }
    }
    dt_ = Real(job_.eta);
  }

  /// A share of the fastest time scale. The Hessian of ℓ_i is at most 2‖J‖² + 2|e| ‖∂J/∂w‖, and
  /// the last step measures ∂J/∂w, so steps start small.
  Real euler_step() const {
    Real moved(tiny);
    for (const Real& entry : move_) moved += entry * entry;
    Real rate(tiny);
    for (int i = 0; i < job_.n; ++i) {
      Real size(0.0);
      Real change(0.0);
      for (int k = i * job_.D; k < (i + 1) * job_.D; ++k) {
        size += J_[k] * J_[k];
        change += (J_[k] - old_J_[k]) * (J_[k] - old_J_[k]);
      }
      const Real bending = (abs(e_[i]) + job_.sigma) * sqrt(change / moved);
      const Real c = 2.0 * (size + select(steps_ > 0.0, bending, Real(0.0)));
      rate += (c + job_.eta / job_.batch * c * c) * (1.0 / job_.n);
    }
    const Real longest = select(steps_ > 0.0, 2.0 * dt_, 1e-6 / (1.0 + rate + f_));
    return min(min(job_.share / rate, longest), job_.horizon - time_);
  }

  /// Returns the variance of the distance over the step.
  Real euler_move() {
    dt_ = euler_step();
    for (int k = 0; k < job_.D; ++k) {
      g_[k] = Real(0.0);
      for (int i = 0; i < job_.n; ++i) g_[k] += 2.0 / job_.n * e_[i] * J_[i * job_.D + k];
      move_[k] = -dt_ * g_[k];
    }
    const Real spread = sqrt(job_.eta / job_.batch / job_.n * dt_);
    Real variance(0.0);
    for (int i = 0; i < job_.n; ++i) {
      const Real z = spread * random_.normal();
      const Real noise = 2.0 * spread * label_noise();
      Real outward(0.0);
      Real J_outward(0.0);
      for (int k = 0; k < job_.D; ++k) {
        const Real J = J_[i * job_.D + k];
        const Real deviation = 2.0 * e_[i] * J - g_[k];
        move_[k] += z * deviation + noise * J;
        outward += deviation * (w_[k] - job_.w0[k]);
        J_outward += 2 * job_.sigma * J * (w_[k] - job_.w0[k]);
      }
      variance += outward * outward + J_outward * J_outward;
    }
    J_.swap(old_J_);
    return spread * spread * variance / (distance_ * distance_ + tiny);
  }

  void step() {
    Real bridge(0.0);
    if (job_.dynamics == "sgd") {
      sgd_move();
    } else {
      bridge = -2.0 * euler_move();
      bridge *= log(random_.uniform());
    }
    Real squared(0.0);
    for (int k = 0; k < job_.D; ++k) {
      w_[k] += move_[k];
      squared += (w_[k] - job_.w0[k]) * (w_[k] - job_.w0[k]);
    }
    // The maximum of a Brownian bridge between the two distances.
    const Real before = distance_;
    distance_ = sqrt(squared);
    const Real peak =
        0.5 * (before + distance_ + sqrt((before - distance_) * (before - distance_) + bridge));
    farthest_ = select(farthest_ > peak, farthest_, peak);
    time_ += dt_;
    steps_ += 1.0;
    evaluate();
  }

  const Job& job_;
  Predictor predict_;
  Random random_;
  Reals w_, move_, g_, e_, J_, old_J_;
  Real f_ = 0.0, dt_ = 0.0, time_ = 0.0, steps_ = 0.0, farthest_ = 0.0, distance_ = 0.0;
};

}  // namespace
}  // namespace reference

int main() {
  const reference::Job job(std::cin);
  if (!std::cin) return 1;
  reference::Paths(job).run(std::cout);
  return 0;
}
