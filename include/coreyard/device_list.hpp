#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "coreyard/backend.hpp"
#include "coreyard/cpu_list.hpp"
#include "coreyard/export.hpp"

// What a Runtime's lists hold. None of these values keeps or wakes a device.

namespace coreyard {

/// Every device of a backend other than `cpu` is a `gpu`, even an OpenCL device that is a CPU.
enum class DeviceType { cpu, gpu };

/// "CPU" or "GPU".
COREYARD_API std::string_view to_string(DeviceType type);

/// The CPU, or a GPU by its number in its backend.
struct COREYARD_API PhysicalDevice {
  DeviceType type = DeviceType::cpu;
  int index = 0;

  std::string name() const;  ///< "/physical_device:GPU:0".
  bool operator==(const PhysicalDevice&) const = default;
};

/// What work is placed on: a visible physical device, or a part of one.
struct COREYARD_API LogicalDevice {
  DeviceType type = DeviceType::cpu;
  int index = 0;

  std::string name() const;  ///< "/device:GPU:0".
  bool operator==(const LogicalDevice&) const = default;
};

struct DeviceDetails {
  std::string name;  ///< "Tesla T4".
  Backend backend = Backend::cpu;
  std::optional<std::pair<int, int>> compute_capability;  ///< NVIDIA only.
  std::optional<std::string> uuid;
  std::optional<std::uint64_t> memory_bytes;
};

/// A logical device with what it was given.
struct LocalDevice {
  LogicalDevice device;
  PhysicalDevice physical;
  std::uint64_t memory_limit_bytes = 0;  ///< Its own limit, or else all that the hardware has.
  std::uint64_t incarnation = 0;         ///< Differs between devices and between runtimes.
  std::string description;               ///< TensorFlow's physical_device_desc; empty for a CPU.
  CpuList cpus;                          ///< Empty for a GPU.
};

}  // namespace coreyard
