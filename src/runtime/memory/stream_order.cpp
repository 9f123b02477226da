#include "runtime/memory/stream_order.hpp"

#include <new>
#include <set>

namespace coreyard {

[[gnu::noinline]] void StreamOrder::release(Placement::Extent bytes,
                                            backends::Stream& stream) noexcept {
  try {
    pending_.emplace(bytes.end(), Pending{bytes.offset, &stream, ++clock_});
  } catch (const std::bad_alloc&) {
    stream.finish();
  }
}

void StreamOrder::claim(Placement::Extent bytes, backends::Stream* stream) {
  const auto first = pending_.upper_bound(bytes.offset);
  const auto overlaps = [&](auto range) {
    return range != pending_.end() && range->second.start < bytes.end();
  };
  if (!overlaps(first)) return;

  // Whatever can throw comes before the first range is dropped.
  for (auto range = first; overlaps(range); ++range) order(stream, range->second);
  if (first->second.start < bytes.offset) pending_.emplace_hint(first, bytes.offset, first->second);

  auto range = first;
  while (range != pending_.end() && range->first <= bytes.end()) range = pending_.erase(range);
  if (overlaps(range)) range->second.start = bytes.end();
}

void StreamOrder::order(backends::Stream* taker, const Pending& range) {
  if (range.stream == taker) return;
  std::uint64_t& waited_at = waited_at_[{taker, range.stream}];
  if (waited_at >= range.freed_at) return;
  if (taker == nullptr) {
    range.stream->synchronize();
  } else {
    taker->wait(*range.stream->record());
  }
  waited_at = clock_;
}

void StreamOrder::forget(const backends::Stream& stream) noexcept {
  std::erase_if(pending_, [&](const auto& range) { return range.second.stream == &stream; });
  std::erase_if(waited_at_, [&](const auto& wait) {
    return wait.first.first == &stream || wait.first.second == &stream;
  });
}

StreamOrder::Fence StreamOrder::fence() const {
  Fence fence{clock_, {}};
  std::set<const backends::Stream*> recorded;
  for (const auto& [end, range] : pending_) {
    if (recorded.insert(range.stream).second) fence.events.push_back(range.stream->record());
  }
  return fence;
}

void StreamOrder::pass(const Fence& fence) {
  std::erase_if(pending_, [&](const auto& range) { return range.second.freed_at <= fence.time; });
}

void StreamOrder::drain() {
  for (const auto& [end, range] : pending_) order(nullptr, range);
  pending_.clear();
}

void StreamOrder::finish() noexcept {
  while (!pending_.empty()) {
    backends::Stream& stream = *pending_.begin()->second.stream;
    stream.finish();
    forget(stream);
  }
}

}  // namespace coreyard
