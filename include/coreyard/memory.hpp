#pragma once

#include <cstdint>

namespace coreyard {

/// A logical device's memory, in bytes. The figures are exact.
struct MemoryInfo {
  std::uint64_t current = 0;   ///< The sum of the sizes that were asked for and not yet freed.
  std::uint64_t peak = 0;      ///< The highest `current` since the start or the last reset.
  std::uint64_t reserved = 0;  ///< What the pool holds from the driver or the kernel.

  bool operator==(const MemoryInfo&) const = default;
};

/// What a tracker has seen, in bytes beyond what was in use when it began.
struct TrackedMemory {
  std::int64_t current = 0;  ///< Negative once more has been freed than allocated.
  std::uint64_t peak = 0;

  bool operator==(const TrackedMemory&) const = default;
};

}  // namespace coreyard
