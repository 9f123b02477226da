#pragma once

#include <vector>

#include "coreyard/machine.hpp"
#include "machine/pci.hpp"

namespace coreyard::amd {

/// Adds AMD's GPUs and partitions, in the order of the KFD topology, with their visibility.
void add_gpus(const Host& host, const std::vector<PciGpu>& bus, Machine& machine);

/// Applies ROCR_VISIBLE_DEVICES, and to what that leaves HIP_VISIBLE_DEVICES or its CUDA twin.
void apply_masks(const Environment& environment, Machine& machine);

}  // namespace coreyard::amd
