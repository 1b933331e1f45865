#include "sgdphase/models/conformance.hpp"

#include <doctest/doctest.h>

#include "models/mlp/random_tanh.hpp"

namespace sgdphase {
namespace {

void check_conforms(const ModelSettings& settings, const Data& data, Site site, double r) {
  for (const Finding& finding : test_conformance(settings, data, site, r)) {
    INFO(finding.name, ": ", finding.error);
    CHECK(finding.passed());
  }
}

TEST_CASE("the tanh network conforms") {
  for (int seed = 0; seed < 15; ++seed) {
    CAPTURE(seed);
    RandomTanh net(seed, seed % 3 == 0 ? 40 : 4);
    net.settings.width = net.whole(1, 9);
    net.settings.kind = "tanh";
    check_conforms(net.settings, net.data, net.site, net.log_uniform(0.01, 1));
  }
}

TEST_CASE("the linear network conforms, for every input law and start") {
  for (int seed = 0; seed < 15; ++seed) {
    CAPTURE(seed);
    RandomTanh net(seed, 8);  // For its shape and table.
    Data& data = net.data;
    data.law = static_cast<Law>(seed % 5);
    for (int k = 0; k < data.dim; ++k) {
      data.beta.push_back(net.normal());
      data.spectrum.push_back(net.log_uniform(0.1, 2));
    }
    check_conforms(net.settings, data, net.site, net.log_uniform(0.01, 1));
  }
}

}  // namespace
}  // namespace sgdphase
