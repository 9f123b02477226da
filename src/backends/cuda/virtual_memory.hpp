#pragma once

#include <cstddef>
#include <memory>

#include "backends/cuda/context.hpp"
#include "backends/device.hpp"

namespace coreyard::backends {

/// Null where the driver or the GPU has no virtual memory, or too few addresses.
std::unique_ptr<GrowableRegion> reserve_cuda_addresses(const CudaContext& context,
                                                       std::size_t size);

}  // namespace coreyard::backends
