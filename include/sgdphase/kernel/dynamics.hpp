#pragma once

namespace sgdphase {

enum class Dynamics { sde, sgd };
enum class Scheme { trapezoid, euler };

}  // namespace sgdphase
