#include "machine/cpu/cpu.hpp"

#include <algorithm>

#include "machine/cpu/cgroup.hpp"
#include "machine/cpu/cpuinfo.hpp"
#include "machine/cpu/topology.hpp"

namespace coreyard {

Cpu discover_cpu(const Host& host) {
  Cpu cpu = read_topology(host);
  cpu.features = read_vector_features(host);
  if (!cpu.model) cpu.model = read_arm_model(host);

  const CgroupLimits limits = read_cgroup_limits(host);
  cpu.quota = limits.cpu_quota;
  cpu.memory_limit_bytes = limits.memory_bytes;
  if (cpu.threads) {
    const double threads = *cpu.threads;
    cpu.usable = static_cast<int>(std::clamp(cpu.quota.value_or(threads), 1.0, threads));
  }
  return cpu;
}

}  // namespace coreyard
