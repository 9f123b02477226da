#pragma once

#include <memory>

#include "backends/device.hpp"
#include "coreyard/machine.hpp"

namespace coreyard::backends {

/// Starts CUDA and retains the primary context of `gpu` alone, which frameworks in this process
/// share. The GPU is found by its UUID or, failing that, a whole GPU by its PCI address.
///
/// Throws UnavailableAccelerator, with the reason, if CUDA does not start or does not offer it.
std::unique_ptr<Device> open_cuda(const Gpu& gpu);

}  // namespace coreyard::backends
