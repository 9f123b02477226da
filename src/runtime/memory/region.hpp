#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "backends/device.hpp"
#include "base/sizes.hpp"
#include "runtime/memory/placement.hpp"

namespace coreyard {

/// Addresses that a pool holds from a device, and which of them have memory behind them. Offsets
/// count from the region's start.
class PoolRegion {
 public:
  using Extent = Placement::Extent;

  /// The step in which memory comes and goes: CUDA's granule, and a huge page.
  static constexpr std::uint64_t granule = 2 * MiB;

  /// Takes over a fixed region, which is backed throughout.
  PoolRegion(backends::Device& device, backends::Region fixed) noexcept;
  /// Uses the first `size` bytes, whole granules, of a range that has no memory yet.
  PoolRegion(std::unique_ptr<backends::GrowableRegion> range, std::uint64_t size);

  void* handle() const { return region_.handle; }
  std::uint64_t size() const { return region_.size; }
  std::uint64_t backed_bytes() const { return backed_bytes_; }

  bool is_backed(Extent bytes) const { return bytes.end() <= first_gap_ || missing(bytes) == 0; }
  /// How much `back` would take from the device.
  std::uint64_t missing(Extent bytes) const;
  /// False if the device is full. Then, as after an exception, nothing has changed.
  bool back(Extent bytes);
  /// Gives up the memory of every granule that lies wholly inside `bytes`, if the region can.
  void unback(Extent bytes);
  Extent longest_backed(Extent within) const;

 private:
  struct Release {
    backends::Device* device;
    std::size_t size;
    void operator()(void* handle) const noexcept { device->release({handle, size}); }
  };

  /// The stretches of whole granules that touch `bytes` and are, or are not, backed.
  std::vector<Extent> runs(Extent bytes, bool backed) const;
  void mark(Extent run, bool backed) noexcept;

  backends::Region region_;
  std::uint64_t first_gap_ = 0;  ///< Everything below is backed.
  std::uint64_t backed_bytes_ = 0;
  std::vector<char> backed_;  ///< By granule, of a range.
  std::unique_ptr<backends::GrowableRegion> range_;
  std::unique_ptr<void, Release> fixed_{nullptr, {}};
};

}  // namespace coreyard
