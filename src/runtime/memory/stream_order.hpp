#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "backends/device.hpp"
#include "runtime/memory/placement.hpp"

namespace coreyard {

/// Remembers which stream's queued work may still use which free bytes. Not thread-safe.
///
/// Freeing records no event. Streams run in order, so one recorded later, when another stream wants
/// the bytes, covers the same work. The ranges are kept as they were freed, whatever the placement
/// merges, so a stream never waits for one whose bytes it does not take.
class StreamOrder {
 public:
  /// The work on all that had been freed by `time`. Waiting for its events needs no lock.
  struct Fence {
    std::uint64_t time;
    std::vector<std::unique_ptr<backends::Event>> events;
  };

  bool is_idle() const { return pending_.empty(); }

  void release(Placement::Extent bytes, backends::Stream& stream) noexcept;
  /// Holds `stream` back until the earlier users of `bytes` are done. If null, the caller waits.
  void claim(Placement::Extent bytes, backends::Stream* stream);
  /// `stream` has no work left, and its address may be reused.
  void forget(const backends::Stream& stream) noexcept;
  Fence fence() const;
  /// The fence's events have passed.
  void pass(const Fence& fence);
  /// Returns once no queued work uses any free byte.
  void drain();
  /// The same for a destructor: see backends::Stream::finish.
  void finish() noexcept;

 private:
  struct Pending {
    std::uint64_t start;
    backends::Stream* stream;
    std::uint64_t freed_at;
  };

  void order(backends::Stream* taker, const Pending& range);

  std::uint64_t clock_ = 0;                   ///< Counts the releases.
  std::map<std::uint64_t, Pending> pending_;  ///< Disjoint, by their ends.
  /// When one stream last waited for another. Whatever that had freed by then needs no new event.
  std::map<std::pair<const backends::Stream*, const backends::Stream*>, std::uint64_t> waited_at_;
};

}  // namespace coreyard
