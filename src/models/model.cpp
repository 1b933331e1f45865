#include "sgdphase/models/model.hpp"

#include "sgdphase/kernel/module.hpp"
#include "sgdphase/models/linear/model.hpp"

namespace sgdphase {

std::unique_ptr<Model> make_model(const ModelSettings& settings, const Data& data) {
  if (settings.kind == "linear") return linear_model(settings, data);
  using Factory = Model* (*)(const ModelSettings&, const Data&);
  const auto make =
      reinterpret_cast<Factory>(module_function(settings.kind, ".so", "sgdphase_model"));
  return std::unique_ptr<Model>(make(settings, data));
}

}  // namespace sgdphase
