#pragma once

#include <optional>
#include <string>
#include <vector>

#include "coreyard/machine.hpp"
#include "machine/pci.hpp"

// What NVIDIA's kernel module says in /proc and /sys, with no library.

namespace coreyard::nvidia {

struct KernelModule {
  std::optional<std::string> version;
  std::vector<std::string> addresses;  ///< Of the GPUs bound to it, in order.

  bool loaded() const { return version || !addresses.empty(); }
};

KernelModule read_kernel_module(const Host& host, const std::vector<PciGpu>& bus);

struct KernelGpu {
  std::optional<std::string> name;
  std::optional<std::string> uuid;
  std::optional<std::string> device_file;
};

/// Reading this talks to the GPU, so it is only for one that NVML neither described nor hung on.
KernelGpu read_kernel_gpu(const Host& host, const std::string& address);

/// "550.54.14", from a library's file name or from the module's version line.
std::optional<std::string> find_driver_version(std::string_view text);

}  // namespace coreyard::nvidia
