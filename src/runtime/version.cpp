#include "coreyard/version.hpp"

#include "backends/cpu/cpu_device.hpp"
#include "backends/cuda/add_ptx.hpp"

namespace coreyard {

std::string_view version() { return COREYARD_VERSION; }

BuildInfo build_info() {
  return {version(), COREYARD_COMPILER, backends::ptx_target, backends::cpu_instruction_set()};
}

}  // namespace coreyard
