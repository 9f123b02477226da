#pragma once

#include <vector>

#include "coreyard/machine.hpp"
#include "machine/pci.hpp"

namespace coreyard::intel {

/// Adds Intel's GPUs, one entry a card, with their visibility under ZE_AFFINITY_MASK.
void add_gpus(const Host& host, const std::vector<PciGpu>& bus, Machine& machine);

}  // namespace coreyard::intel
