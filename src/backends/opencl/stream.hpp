#pragma once

#include <memory>

#include "backends/device.hpp"
#include "backends/opencl/context.hpp"
#include "backends/opencl/kernels.hpp"

namespace coreyard::backends {

std::unique_ptr<Stream> make_opencl_stream(const OpenClContext& context, OpenClKernels& kernels);

}  // namespace coreyard::backends
