#include "plan/cores.hpp"

#include <algorithm>
#include <numeric>

namespace coreyard {
namespace {

/// The positions in `cores` at which another NUMA node begins.
std::vector<std::size_t> node_boundaries(const Cpu& cpu, const std::vector<Core>& cores) {
  std::vector<std::size_t> boundaries;
  const NumaNode* node = nullptr;
  for (std::size_t at = 0; at < cores.size(); ++at) {
    if (cores[at].cpus.empty()) continue;
    const int first = *cores[at].cpus.begin();
    if (node != nullptr && node->cpus.contains(first)) continue;
    const auto home = std::find_if(cpu.numa.begin(), cpu.numa.end(), [&](const NumaNode& other) {
      return other.cpus.contains(first);
    });
    if (home == cpu.numa.end()) continue;
    node = &*home;
    boundaries.push_back(at);
  }
  return boundaries;
}

}  // namespace

std::vector<Core> cores_of(const Cpu& cpu) {
  if (!cpu.layout.empty()) return cpu.layout;
  std::vector<int> numbers(cpu.threads.value_or(cpu.cores.value_or(0)));
  std::iota(numbers.begin(), numbers.end(), 0);
  if (cpu.allowed) numbers.assign(cpu.allowed->begin(), cpu.allowed->end());

  const std::size_t count = std::min<std::size_t>(cpu.cores.value_or(INT32_MAX), numbers.size());
  std::vector<Core> cores;
  for (std::size_t core = 0; core < count; ++core) {
    std::vector<int> threads;
    for (std::size_t at = core; at < numbers.size(); at += count) threads.push_back(numbers[at]);
    cores.push_back({CpuList(std::move(threads))});
  }
  return cores;
}

std::vector<CpuList> split_cores(const Cpu& cpu, std::size_t parts) {
  const std::vector<Core> cores = cores_of(cpu);
  std::vector<CpuList> shares(parts);
  if (cores.empty()) return shares;
  if (parts >= cores.size()) {
    for (std::size_t part = 0; part < parts; ++part) shares[part] = cores[part % cores.size()].cpus;
    return shares;
  }

  const std::vector<std::size_t> boundaries = node_boundaries(cpu, cores);
  const std::size_t slack = cores.size() / parts / 4;
  std::size_t begin = 0;
  for (std::size_t part = 0; part < parts; ++part) {
    std::size_t end = (part + 1) * cores.size() / parts;
    const auto near = std::lower_bound(boundaries.begin(), boundaries.end(), end - slack);
    const bool on_boundary = std::binary_search(boundaries.begin(), boundaries.end(), end);
    if (part + 1 < parts && !on_boundary && near != boundaries.end() && *near <= end + slack)
      end = *near;
    std::vector<int> cpus;
    for (; begin < end; ++begin)
      cpus.insert(cpus.end(), cores[begin].cpus.begin(), cores[begin].cpus.end());
    shares[part] = CpuList(std::move(cpus));
  }
  return shares;
}

}  // namespace coreyard
