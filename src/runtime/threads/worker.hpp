#pragma once

#include <functional>
#include <optional>
#include <thread>

#include "coreyard/cpu_list.hpp"

namespace coreyard {

/// Starts a thread that leaves asynchronous signals to the program's own, or nothing if the system
/// has no more. It has its name and its `cpus` (if any, and if allowed) by the time this returns.
std::optional<std::thread> start_worker(const char* name, const CpuList& cpus,
                                        std::function<void()> work);

/// Whether start_worker made the calling thread.
bool on_worker() noexcept;

}  // namespace coreyard
