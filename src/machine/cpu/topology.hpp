#pragma once

#include "coreyard/machine.hpp"
#include "machine/host.hpp"

namespace coreyard {

/// What hwloc knows, within the cpuset and the main thread's affinity: the model, the counts,
/// `allowed`, `memory_bytes`, `numa` and `layout`. All unknown for a recording without CPUs.
Cpu read_topology(const Host& host);

}  // namespace coreyard
