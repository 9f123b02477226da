#pragma once

#include <string_view>

#include "coreyard/export.hpp"

namespace coreyard {

/// The version of the library that is loaded, such as "0.1.0".
COREYARD_API std::string_view version();

/// How this library was built. Every build has every backend, and none needs a CUDA toolkit.
struct BuildInfo {
  std::string_view version;
  std::string_view compiler;
  std::string_view cuda_target;          ///< The PTX that it carries: "compute_35".
  std::string_view cpu_instruction_set;  ///< What `add` chose for this CPU: "avx2".
};

COREYARD_API BuildInfo build_info();

}  // namespace coreyard
