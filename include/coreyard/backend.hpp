#pragma once

#include <string_view>

#include "coreyard/export.hpp"

namespace coreyard {

/// What to compute on. `best` is the first usable visible GPU, and otherwise the CPU.
enum class Backend { cpu, cuda, rocm, intel, opencl, best };

COREYARD_API std::string_view to_string(Backend backend);

/// Reads a backend's name in any case. Throws InvalidArgument, listing the names.
COREYARD_API Backend parse_backend(std::string_view name);

}  // namespace coreyard
