#pragma once

#include <vector>

#include "coreyard/machine.hpp"
#include "machine/pci.hpp"

namespace coreyard::nvidia {

/// Adds NVIDIA's GPUs and MIG slices, in nvidia-smi's order, with their visibility.
void add_gpus(const Host& host, const std::vector<PciGpu>& bus, Machine& machine);

/// Has the probe start CUDA. If it starts, the GPUs get the visibility and the order that it
/// reports; if not, `machine` gets the reason as an error. Makes no context.
void confirm_with_cuda(const Host& host, Machine& machine);

}  // namespace coreyard::nvidia
