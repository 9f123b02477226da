#pragma once

#include "coreyard/machine.hpp"
#include "machine/host.hpp"

namespace coreyard {

/// The topology, the instruction sets and the limits together.
Cpu discover_cpu(const Host& host);

}  // namespace coreyard
