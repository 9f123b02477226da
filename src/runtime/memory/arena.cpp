#include "runtime/memory/arena.hpp"

#include <algorithm>
#include <utility>

#include "base/sizes.hpp"

namespace coreyard {
namespace {

constexpr std::uint64_t granule = PoolRegion::granule;

/// Addresses are not free everywhere: ThreadSanitizer leaves a process about 1.5 TiB of them. A
/// pool that outgrows its range takes another.
constexpr std::uint64_t usual_range_bytes = 64 * GiB;

/// What an up-front pool leaves to the driver and to other libraries.
std::uint64_t margin_of(std::uint64_t free_bytes) {
  return std::min(free_bytes / 2, std::max(512 * MiB, free_bytes / 16));
}

}  // namespace

Arena::Arena(std::function<backends::Device&()> open, std::optional<std::uint64_t> limit_bytes,
             bool up_front)
    : open_(std::move(open)), limit_bytes_(limit_bytes), up_front_(up_front) {}

Arena::~Arena() { order_.finish(); }

void Arena::trim() {
  if (!up_front_) give_up_idle_memory();
}

/// `block` is what the placement found, if anything.
[[gnu::noinline]] Arena::Handle Arena::finish_taking(Handle block, std::uint64_t size,
                                                     backends::Stream* stream) {
  if (!freed_.is_empty() && (block == Placement::none || !is_backed(block))) {
    if (block != Placement::none) placement_.give_back(block);
    freed_.flush(placement_);
    block = placement_.take(size);
  }
  if (block == Placement::none) block = take_from_new_region(size);
  try {
    if (block != Placement::none && !back(block)) {
      placement_.give_back(std::exchange(block, Placement::none));
    }
    if (block == Placement::none) block = take_from_held_memory(size);
    if (block != Placement::none) order_.claim(placement_.extent(block), stream);
    return block;
  } catch (...) {
    if (block != Placement::none) placement_.give_back(block);
    throw;
  }
}

Arena::Handle Arena::take_from_new_region(std::uint64_t size) {
  if (device_ == nullptr) open();
  if (up_front_) {
    if (reserved_bytes_ == 0) reserve_up_front();
  } else if (size <= budget_bytes_ && !add_range(size) && size <= largest_region_bytes_ &&
             !add_roomy_fixed(size)) {
    give_up_idle_memory();
    add_roomy_fixed(size);
  }
  return placement_.take(size);
}

/// The last resort: a search of every free block for one that needs nothing from the device.
Arena::Handle Arena::take_from_held_memory(std::uint64_t size) {
  const FreePart part = largest_free();
  if (part.bytes.size < size) return Placement::none;
  return placement_.take_part(part.block, {part.bytes.offset, size});
}

bool Arena::back(Handle block) {
  if (is_backed(block)) return true;
  const Extent bytes = placement_.extent(block);
  if (bytes.size > budget_bytes_) return false;
  PoolRegion& region = region_at(bytes.offset);
  const std::uint64_t missing = region.missing(local(bytes));
  const auto commit = [&] {
    return reserved_bytes_ + missing <= budget_bytes_ && region.back(local(bytes));
  };
  if (!commit()) {
    give_up_idle_memory();
    if (!commit()) return false;
  }
  reserved_bytes_ += missing;
  return true;
}

Arena::FreePart Arena::largest_free() {
  freed_.flush(placement_);
  FreePart largest;
  for (const Handle block : placement_.free_blocks()) {
    const Extent bytes = placement_.extent(block);
    const Extent backed = region_at(bytes.offset).longest_backed(local(bytes));
    if (backed.size <= largest.bytes.size) continue;
    largest = {block, {bytes.offset - local(bytes).offset + backed.offset, backed.size}};
  }
  return largest;
}

void Arena::open() {
  backends::Device& device = open_();
  const backends::MemoryInfo memory = device.memory_info();
  largest_region_bytes_ = memory.largest_region_bytes;
  const std::uint64_t total = std::min(memory.total_bytes, region_stride);
  budget_bytes_ = round_up(std::min(limit_bytes_.value_or(total), total), granule);
  device_ = &device;
}

bool Arena::add_range(std::uint64_t size) {
  const std::uint64_t roomy = std::max(std::min(16 * budget_bytes_, usual_range_bytes),
                                       2 * std::max(size, reserved_bytes_));
  const std::uint64_t range_bytes = std::min(round_up(roomy, granule), region_stride);
  std::unique_ptr<backends::GrowableRegion> range = device_->reserve(range_bytes);
  if (!range) return false;
  add(PoolRegion(std::move(range), range_bytes));
  return true;
}

/// Regions grow with the pool, so that there are few; but slowly, as one live block pins a whole
/// one.
bool Arena::add_roomy_fixed(std::uint64_t size) {
  std::uint64_t roomy = round_up(std::max(size, reserved_bytes_ / 8), granule);
  roomy = std::min({roomy, budget_bytes_ - reserved_bytes_, largest_region_bytes_});
  for (; roomy > size; roomy /= 2) {
    if (add_fixed(roomy)) return true;
  }
  return add_fixed(size);
}

bool Arena::add_fixed(std::uint64_t size) {
  if (reserved_bytes_ + size > budget_bytes_) return false;
  const std::optional<backends::Region> region = device_->acquire(size);
  if (!region) return false;
  add(PoolRegion(*device_, {region->handle, size}));
  return true;
}

void Arena::add(PoolRegion region) {
  auto slot = std::find(regions_.begin(), regions_.end(), std::nullopt);
  if (slot == regions_.end()) slot = regions_.emplace(slot);
  placement_.add({(slot - regions_.begin()) * region_stride, region.size()});
  reserved_bytes_ += region.backed_bytes();
  *slot = std::move(region);
}

/// All of the limit or nothing. Without one, less will do: the free figure may be unknown or stale.
void Arena::reserve_up_front() {
  const auto reserve = [&](std::uint64_t wanted) {
    while (reserved_bytes_ < wanted) {
      if (!add_fixed(std::min(wanted - reserved_bytes_, largest_region_bytes_))) return;
    }
  };
  if (limit_bytes_) {
    reserve(budget_bytes_);
    if (reserved_bytes_ < budget_bytes_) give_up_idle_memory();
    return;
  }
  const backends::MemoryInfo memory = device_->memory_info();
  const std::uint64_t free = memory.free_bytes.value_or(memory.total_bytes);
  std::uint64_t wanted = free - margin_of(free);
  for (; wanted >= granule && reserved_bytes_ == 0; wanted -= wanted / 8) {
    reserve(wanted / granule * granule);
  }
}

void Arena::give_up_idle_memory() {
  if (!order_.is_idle()) return;
  freed_.flush(placement_);
  for (const Handle block : placement_.free_blocks()) {
    const Extent bytes = placement_.extent(block);
    PoolRegion& region = region_at(bytes.offset);
    const std::uint64_t before = region.backed_bytes();
    if (bytes.size == region.size()) {
      placement_.remove(block);
      regions_[bytes.offset / region_stride].reset();
      reserved_bytes_ -= before;
    } else {
      region.unback(local(bytes));
      reserved_bytes_ -= before - region.backed_bytes();
    }
  }
}

}  // namespace coreyard
