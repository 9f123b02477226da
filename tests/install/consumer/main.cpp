#include <coreyard/coreyard.hpp>
#include <iostream>

int main() {
  std::cout << coreyard::to_json(coreyard::discover_machine());
  coreyard::Runtime runtime({.backend = coreyard::Backend::cuda});
  const coreyard::DeviceScope scope(runtime, runtime.gpu_device_name());
  const auto sum = runtime.add(runtime.constant(1.0F), runtime.constant(2.0F));
  if (sum.item<float>() != 3 || runtime.memory_info(sum.device()).peak != 12) return 1;
  try {
    coreyard::parse_machine("{}");
  } catch (const coreyard::InvalidArgument&) {
    return 0;
  }
  return 1;
}
