// Two logical CPUs, each with its own cores and memory, working at the same time.

#include <coreyard/coreyard.hpp>
#include <iostream>
#include <vector>

int main() {
  coreyard::Runtime runtime({.backend = coreyard::Backend::cpu, .logical_cpus = {{}, {}}});

  std::vector<coreyard::Future<coreyard::Tensor>> sums;
  for (const char* name : {"/cpu:0", "/cpu:1"}) {
    const coreyard::DeviceScope scope(runtime, name);
    sums.push_back(runtime.submit([&] {
      const auto ones = runtime.constant(std::vector<float>(1 << 20, 1.0F));
      return runtime.add(ones, runtime.constant(2.0F));
    }));
  }

  for (auto& future : sums) {
    const coreyard::Tensor sum = future.get();
    const coreyard::Device cpu = sum.device();
    std::cout << cpu.logical().name() << " on CPUs " << cpu.cpus().to_string() << ": "
              << sum.to_vector<float>().back() << ", peak " << cpu.memory_info().peak << " bytes\n";
  }
}
