#pragma once

#include <vector>

#include "hardware.hpp"

namespace fake_nvidia {

/// CUDA's devices, in its order, given CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER (null if unset).
/// Throws cuInit's error if there are none. It shares no code with Coreyard, which it checks.
std::vector<const Gpu*> visible_gpus(const Hardware& machine, const char* mask, const char* order);

}  // namespace fake_nvidia
