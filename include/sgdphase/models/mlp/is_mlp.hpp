#pragma once

#include "sgdphase/problem/sample_loss.hpp"

namespace sgdphase {

template <class Phi>
class Mlp;

template <class Model>
concept IsMlp = SampleLoss<Model> && std::derived_from<Model, Mlp<typename Model::Activation>>;

}  // namespace sgdphase
