#pragma once

// What the built-in networks' modules are compiled from.

#include "sgdphase/models/mlp/batch_pass.hpp"
#include "sgdphase/models/mlp/relu_network.hpp"
#include "sgdphase/models/mlp/row_pass.hpp"
#include "sgdphase/models/mlp/tanh_network.hpp"
