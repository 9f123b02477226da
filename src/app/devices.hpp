#pragma once

#include <optional>
#include <string>

#include "coreyard/machine.hpp"

namespace coreyard::app {

/// This machine, or the one recorded under `sysroot`. It sets variables for hwloc while it runs,
/// which is for a program to do, before it has threads, and never for the library.
Machine describe_machine(const std::optional<std::string>& sysroot = std::nullopt);

/// The same for this machine's CPU alone, asking no GPU driver.
Cpu describe_cpu();

}  // namespace coreyard::app
