#pragma once

#include <optional>
#include <vector>

#include "machine/opencl_inventory.hpp"
#include "vendor/opencl.hpp"

namespace coreyard::backends {

/// The inventory, with the driver's handle for each of its devices.
struct OpenClListing {
  OpenClInventory inventory;
  std::vector<cl_device_id> handles;
};

/// Asks every platform of `api`. A platform that fails does not hide the others.
OpenClListing list_platforms(const opencl::Api& api);

/// A property of fixed size, or nothing if the driver does not know it.
template <typename T>
std::optional<T> device_property(const opencl::Api& api, cl_device_id device, cl_device_info key) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some properties are handles.
  if (api.clGetDeviceInfo(device, key, sizeof(T), &value, nullptr) != CL_SUCCESS) return {};
  return value;
}

/// A text from any clGet...Info function, given its leading arguments. Empty if the call fails.
template <typename Query, typename... Arguments>
std::string text_property(Query query, Arguments... arguments) {
  std::size_t size = 0;
  if (query(arguments..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  if (query(arguments..., size, text.data(), nullptr) != CL_SUCCESS) return {};
  return text.substr(0, text.find('\0'));
}

}  // namespace coreyard::backends
