#include "machine/nvidia/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "machine/names.hpp"

namespace coreyard::nvidia {

std::optional<std::string> find_driver_version(std::string_view text) {
  for (std::string_view word : words(text)) {
    if (const auto at = word.rfind(".so."); at != std::string_view::npos)
      word.remove_prefix(at + 4);
    const auto parts = split(word, '.');
    const auto is_number = [](std::string_view part) { return parse_integer<unsigned>(part); };
    if (parts.size() > 1 && parts[0].size() >= 3 &&
        std::all_of(parts.begin(), parts.end(), is_number)) {
      return std::string(word);
    }
  }
  return std::nullopt;
}

KernelModule read_kernel_module(const Host& host, const std::vector<PciGpu>& bus) {
  std::set<std::string> addresses;
  for (const std::string& name : list_folder(host.root + "/proc/driver/nvidia/gpus")) {
    if (const auto address = normalize_pci(name)) addresses.insert(*address);
  }
  for (const PciGpu& device : bus) {
    if (device.driver == "nvidia") addresses.insert(device.address);
  }
  const std::string banner = read_file(host.root + "/proc/driver/nvidia/version").value_or("");
  auto version = find_driver_version(field(banner, "NVRM version", ':').value_or(""));
  if (!version) version = read_value(host.root + "/sys/module/nvidia/version");
  return {version, {addresses.begin(), addresses.end()}};
}

KernelGpu read_kernel_gpu(const Host& host, const std::string& address) {
  const std::string text =
      read_file(fmt::format("{}/proc/driver/nvidia/gpus/{}/information", host.root, address))
          .value_or("");
  KernelGpu gpu;
  // A GPU that has not been started reads "Unknown" and "GPU-????????-…".
  if (const auto name = field(text, "Model", ':'); name && name != "Unknown") gpu.name = *name;
  const std::string_view uuid = field(text, "GPU UUID", ':').value_or("?");
  if (uuid.find('?') == std::string_view::npos) gpu.uuid = uuid;
  if (const auto minor = parse_integer<unsigned>(field(text, "Device Minor", ':').value_or(""))) {
    gpu.device_file = fmt::format("/dev/nvidia{}", *minor);
  }
  return gpu;
}

}  // namespace coreyard::nvidia
