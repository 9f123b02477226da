#pragma once

#include <memory>
#include <string_view>

#include "backends/device.hpp"

namespace coreyard::backends {

/// The host's memory, and the calling thread as its processor.
///
/// Its streams hold no state and finish their work before they return, so many threads may share
/// one. Freshly acquired or committed memory reads as zero and has not been touched: each page
/// lands on the NUMA node of the thread that first writes it. `memory_info` describes the host,
/// whatever the cgroup's limit, and leaves the free bytes unknown.
std::unique_ptr<Device> open_cpu();

/// What `add` uses on this CPU: "avx512f", "avx2", "sse2", "neon", or elsewhere "generic".
std::string_view cpu_instruction_set();

}  // namespace coreyard::backends
