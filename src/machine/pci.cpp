#include "machine/pci.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.hpp"
#include "machine/names.hpp"
#include "machine/problems.hpp"

namespace coreyard {
namespace {

// PCI base classes. AMD's MI300 and later have no display, and call themselves accelerators.
constexpr unsigned display_controller = 0x03;
constexpr unsigned processing_accelerator = 0x12;

/// A vendor's line is "10de  Name". Its devices follow as "\t1eb8  Name", up to the next vendor.
std::optional<std::string> look_up(std::string_view database, unsigned vendor, unsigned device) {
  const auto start = database.find(fmt::format("\n{:04x}  ", vendor));
  if (start == std::string_view::npos) return std::nullopt;
  const std::string wanted = fmt::format("\t{:04x}  ", device);
  for (auto at = database.find('\n', start + 1); at != std::string_view::npos;) {
    const auto end = database.find('\n', at + 1);
    const std::string_view line = database.substr(at + 1, end - at - 1);
    if (line.starts_with(wanted)) return std::string(line.substr(wanted.size()));
    if (!line.empty() && line[0] != '\t' && line[0] != '#') break;
    at = end;
  }
  return std::nullopt;
}

}  // namespace

std::optional<PciGpu> read_pci_device(const std::string& folder, const std::string& address) {
  const auto vendor = vendor_of_pci_id(read_integer<unsigned>(folder + "/vendor", 16).value_or(0));
  const auto normalized = normalize_pci(address);
  if (!vendor || !normalized) return std::nullopt;
  const auto numa_node = read_integer<int>(folder + "/numa_node");
  return PciGpu{*normalized, *vendor, read_integer<unsigned>(folder + "/device", 16),
                numa_node >= 0 ? numa_node : std::nullopt, link_name(folder + "/driver")};
}

std::vector<PciGpu> scan_pci(const Host& host) {
  std::vector<PciGpu> bus;
  const std::string devices = host.root + "/sys/bus/pci/devices/";
  for (const std::string& address : list_folder(devices)) {
    const std::string folder = devices + address;
    const unsigned base_class = read_integer<unsigned>(folder + "/class", 16).value_or(0) >> 16U;
    if (base_class != display_controller && base_class != processing_accelerator) continue;
    auto device = read_pci_device(folder, address);
    if (device && (base_class == display_controller || device->vendor == Vendor::amd)) {
      bus.push_back(std::move(*device));
    }
  }
  return bus;
}

const PciGpu* find_pci(const std::vector<PciGpu>& bus, const std::optional<std::string>& address) {
  const auto found = std::find_if(bus.begin(), bus.end(),
                                  [&](const PciGpu& device) { return device.address == address; });
  return found != bus.end() ? &*found : nullptr;
}

std::optional<std::string> pci_product_name(const Host& host, Vendor vendor, unsigned device_id) {
  for (const char* file : {"/usr/share/hwdata/pci.ids", "/usr/share/misc/pci.ids"}) {
    const auto name = look_up(read_file(host.root + file).value_or(""), pci_id(vendor), device_id);
    if (!name) continue;
    // "TU104GL [Tesla T4]" is the chip, then the product.
    const auto open = name->find('[');
    const std::string product = open != std::string::npos && name->ends_with(']')
                                    ? name->substr(open + 1, name->size() - open - 2)
                                    : *name;
    return fmt::format("{} {}", brand(vendor), product);
  }
  return std::nullopt;
}

Gpu describe_from_bus(const Host& host, const PciGpu& device) {
  return {
      .vendor = device.vendor,
      .name = device.device_id ? pci_product_name(host, device.vendor, *device.device_id)
                               : std::nullopt,
      .pci = device.address,
      .numa_node = device.numa_node,
      .visible = false,
  };
}

Problem driver_missing(const PciGpu& device, std::string_view wanted) {
  const std::string_view maker = brand(device.vendor);
  std::string message;
  if (!device.driver) {
    message = fmt::format("The {} GPU has no kernel driver. Install and load {}.", maker, wanted);
  } else if (device.driver == "vfio-pci") {
    message = fmt::format(
        "The {} GPU is bound to vfio-pci, which keeps it for a virtual machine. Bind it to {} to "
        "use it here.",
        maker, wanted);
  } else {
    message =
        fmt::format("The {} GPU is bound to {}, but computing needs {}. Install it and reboot.",
                    maker, *device.driver, wanted);
  }
  return {codes::driver_missing, Severity::error, device.vendor, device.address, message};
}

}  // namespace coreyard
