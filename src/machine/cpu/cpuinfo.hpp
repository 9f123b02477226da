#pragma once

#include <optional>
#include <string>
#include <vector>

#include "machine/host.hpp"

// What /proc/cpuinfo holds and hwloc does not report.

namespace coreyard {

/// The vector instruction sets that numeric code cares for, under the kernel's names.
std::optional<std::vector<std::string>> read_vector_features(const Host& host);

/// Arm's kernel gives part numbers where others give a model: "Cortex-A725 + Cortex-X925".
std::optional<std::string> read_arm_model(const Host& host);

}  // namespace coreyard
