#pragma once

#include "base/environment.hpp"
#include "coreyard/machine.hpp"

namespace coreyard::nvidia {

/// Applies CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER. Returns false, leaving `visible` unset,
/// where only CUDA knows the outcome.
bool apply_masks(const Environment& environment, Machine& machine);

}  // namespace coreyard::nvidia
