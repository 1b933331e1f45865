#include <fmt/core.h>

#include "commands.hpp"
#include "sgdphase/config/sweep_file.hpp"
#include "sgdphase/grid/grid.hpp"
#include "sgdphase/models/conformance.hpp"

namespace sgdphase {
namespace {

int execute_verify(const Invocation& invocation) {
  const Spec spec = read_sweep(invocation.file, invocation.options);
  const Axes& axes = spec.grid;
  bool conforms = true;
  for (const int depth : axes.depth) {
    const Site site{axes.N.front(), axes.gamma.front(), depth};
    const double r = absolute_radius(axes, site, axes.r.back());
    const auto findings = test_conformance(spec.model, spec.data, site, r);
    fmt::print("depth {}, N = {}, gamma = {}, r = {}\n", depth, site.N, site.gamma, r);
    for (const Finding& finding : findings) {
      fmt::print("  {:10} error {:<8.2g} limit {:<7g} {}\n", finding.name, finding.error,
                 finding.tolerance,
                 finding.passed() ? "ok" : "FAILED: " + std::string(finding.fault));
      conforms = conforms && finding.passed();
    }
  }
  return conforms ? 0 : 1;
}

}  // namespace

const Command verify_command{"verify", Operand::sweep,
                             "Test a model's gradient, SIMD lanes, noise and proved bounds",
                             nullptr, execute_verify};

}  // namespace sgdphase
