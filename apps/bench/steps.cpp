// Path-steps per CPU second of the linear network on one core, for many shapes and laws.

#include <fmt/core.h>

#include <cmath>
#include <ctime>
#include <random>

#include "peak.hpp"
#include "sgdphase/kernel/module.hpp"
#include "sgdphase/models/model.hpp"
#include "sgdphase/models/network.hpp"

namespace sgdphase {
namespace {

struct StepCase {
  const char* name;
  NetworkShape shape;
  Law law = Law::sphere;
  Count rows = 0;
  Init init = Init::random;
};

Data isotropic_data(const StepCase& task) {
  const int d = task.shape.dim;
  Data data{.law = task.law,
            .dim = d,
            .spectrum = std::vector(d, 1.0 / d),
            .beta = std::vector(d, 1 / std::sqrt(d)),
            .inputs = std::vector<double>(task.rows * d),
            .labels = std::vector<double>(task.rows)};
  std::mt19937 random(1);
  for (double& x : data.inputs) x = std::normal_distribution(0.0, 1 / std::sqrt(d))(random);
  return data;
}

struct Speed {
  double steps_per_second;
  double paths_per_second;
};

Speed measure_speed(const Simulator& simulator, const Ensemble& ensemble) {
  for (Count count = 16;; count *= 2) {
    const std::clock_t began = std::clock();
    const Tally tally = simulator.run(ensemble, 0, count, [] { return true; }).value();
    const double seconds = static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC;
    if (seconds > 0.3) return {tally.totals.steps / seconds, count / seconds};
  }
}

void report_steps(const StepCase& task, double peak) {
  const NetworkShape shape = task.shape;
  const Data data = isotropic_data(task);
  ModelSettings settings;
  settings.width = shape.width;
  settings.init = task.init;
  const auto model = make_model(settings, data);
  Ensemble ensemble{
      .settings = {}, .site = {2, 1.0 / shape.width, shape.depth}, .eta = 0, .radii = {1}};
  ensemble.eta = 0.2 / (shape.dim * model->start(ensemble.site).sharpness);
  const auto simulator = model->simulator(ensemble.site);
  const Speed trapezoid = measure_speed(*simulator, ensemble);
  ensemble.settings.dynamics = Dynamics::sgd;
  const Speed sgd = measure_speed(*simulator, ensemble);
  // As in speed.py: a gradient's two passes and the update, once in SGD and twice in the trapezoid.
  const Count gradient_cost = task.init == Init::constant
                                  ? Count{3} * shape.dim
                                  : 3 * shape.size() - Count{shape.width} * shape.dim;
  const double percent = 100.0 * gradient_cost / peak;
  fmt::print("{:<14}{:>4}{:>5}{:>4}{:>12.3g}{:>7.1f}%{:>12.3g}{:>7.1f}%{:>12.3g}\n", task.name,
             shape.dim, shape.width, shape.depth, sgd.steps_per_second,
             percent * sgd.steps_per_second, trapezoid.steps_per_second,
             2 * percent * trapezoid.steps_per_second, trapezoid.paths_per_second);
}

}  // namespace
}  // namespace sgdphase

int main() {
  using namespace sgdphase;
  const double peak = peak_multiply_adds();
  fmt::print("{}; the core's peak is {:.3g} multiply-adds a second\n", instruction_set(), peak);
  fmt::print("{:<14}{:>4}{:>5}{:>4}{:>12}{:>8}{:>12}{:>8}{:>12}\n", "", "d", "q", "L", "SGD/s",
             "of peak", "SDE/s", "of peak", "SDE paths/s");
  for (const StepCase& task : std::initializer_list<StepCase>{
           {"small", {4, 4, 3}},
           {"medium", {16, 16, 4}},
           {"large", {32, 64, 6}},
           {"one input", {1, 7, 3}},
           {"width 1", {3, 1, 3}},
           {"deep", {3, 7, 12}},
           {"wide", {3, 256, 3}},
           {"wide, shallow", {3, 256, 2}},
           {"many inputs", {50, 7, 3}, Law::gaussian},
           {"rademacher", {50, 7, 3}, Law::rademacher},
           {"100 rows", {11, 7, 3}, Law::file, 100},
           {"100,000 rows", {11, 7, 3}, Law::file, 100'000},
           {"50 columns", {50, 7, 3}, Law::file, 2000},
           {"constant", {4, 256, 12}, Law::sphere, 0, Init::constant},
       }) {
    report_steps(task, peak);
  }
}
