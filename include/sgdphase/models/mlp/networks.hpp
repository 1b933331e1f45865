#pragma once

// What the built-in networks' modules are compiled from.

#include "sgdphase/models/mlp/network_pass.hpp"
#include "sgdphase/models/mlp/relu_network.hpp"
#include "sgdphase/models/mlp/tanh_network.hpp"
