#include "backends/opencl/context.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "backends/opencl/platforms.hpp"
#include "coreyard/errors.hpp"

namespace coreyard::backends {

OpenClContext::OpenClContext(const opencl::Api& api, cl_device_id device, std::string name)
    : api_(api), device_(device), name_(std::move(name)) {
  const auto platform = device_property<cl_platform_id>(api, device, CL_DEVICE_PLATFORM);
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform.value_or(nullptr)), 0};
  cl_int result = CL_SUCCESS;
  handle_ = own(api.clCreateContext(properties.data(), 1, &device, nullptr, nullptr, &result),
                &opencl::Api::clReleaseContext);
  if (result != CL_SUCCESS) {
    throw UnavailableAccelerator(fmt::format(
        "OpenCL cannot use {}: its driver made no context: {}.", name_, opencl::describe(result)));
  }
  DriverLifetime::watch_for_exit();
}

const opencl::Api& OpenClContext::api() const {
  if (lifetime_.forked()) {
    throw DeviceError(
        fmt::format("Work was placed on {}, but {}. Fork earlier, or start the child with exec.",
                    name_, opencl_fork_reason));
  }
  return api_;
}

void OpenClContext::check(cl_int result, std::string_view action) const {
  if (result == CL_SUCCESS) return;
  throw DeviceError(
      fmt::format("OpenCL could not {} on {}: {}.", action, name_, opencl::describe(result)));
}

OpenClContext::Owned<cl_command_queue> OpenClContext::make_queue() const {
  cl_int result = CL_SUCCESS;
  auto queue = own(api().clCreateCommandQueue(handle(), device_, 0, &result),
                   &opencl::Api::clReleaseCommandQueue);
  check(result, "make a queue");
  return queue;
}

}  // namespace coreyard::backends
