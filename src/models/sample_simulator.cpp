#include "sgdphase/models/sample_simulator.hpp"

#include "sgdphase/models/sample_landscape.hpp"

namespace sgdphase {

std::unique_ptr<Simulator> sample_simulator(std::unique_ptr<Kernel> kernel,
                                            const std::shared_ptr<const AnyLoss>& loss,
                                            const Data& data) {
  // Roundings leave a prediction about this far from its label.
  double resolution = 0;
  for (const double label : data.labels) resolution += square(1e-14 * label) / data.samples();
  return std::make_unique<Simulator>(PathModel{
      .kernel = std::move(kernel),
      .least_loss = square(data.noise),
      .resolution = resolution,
      .smooth = loss->smooth(),
      .weights = [](std::span<const double> w) { return std::vector(w.begin(), w.end()); },
      .sharpness = [loss](std::span<const double> w) { return sample_sharpness(*loss, w); }});
}

}  // namespace sgdphase
