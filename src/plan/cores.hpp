#pragma once

#include <cstddef>
#include <vector>

#include "coreyard/machine.hpp"

namespace coreyard {

/// The CPU's cores, neighbours side by side. A typed file may give only counts: its CPUs are then
/// paired as Linux numbers them on x86, with a core's second thread in the upper half.
std::vector<Core> cores_of(const Cpu& cpu);

/// Divides the cores into `parts` runs of neighbours, near equal in size. A cut moves to a NUMA
/// boundary that is close by. Only where parts outnumber cores do they share, a core each in turn.
std::vector<CpuList> split_cores(const Cpu& cpu, std::size_t parts);

}  // namespace coreyard
