#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace coreyard {

/// Decides where blocks go: best fit, split exactly, merged as soon as they are free. It sees only
/// offsets, and keeps nothing in the memory that they stand for. Not thread-safe.
///
/// Free blocks wait in bins, 32 to each power of two, under a two-level bitmap (as in TLSF, Masmano
/// et al. 2004). Large ones, where a poor choice wastes much, are kept in order of size and then of
/// offset. No call looks at more than a fixed number of blocks, so among small or very many blocks
/// within 1/32 of each other's size, the fit may not be the very best.
class Placement {
 public:
  /// Names a block until it is given back, or a free block until the next change.
  using Handle = std::uint32_t;
  static constexpr Handle none = 0;

  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;

    std::uint64_t end() const { return offset + size; }
    bool operator==(const Extent&) const = default;
  };

  /// Adds free space, which never merges with that of another call. Sizes are from 1 to 2^53.
  void add(Extent space);
  /// Forgets a free block that is all the space of one `add`.
  void remove(Handle free_block) noexcept;

  /// `none` if no fit was found. One always is, if a free block exceeds `size` by 1/32.
  Handle take(std::uint64_t size);
  /// Takes exactly `part`, which lies inside `free_block`.
  Handle take_part(Handle free_block, Extent part);
  void give_back(Handle block) noexcept;

  /// Whether the bookkeeping has outgrown a core's own caches.
  bool is_large() const { return nodes_.size() > 8192; }
  /// Starts loading what `give_back` will touch, `depth` links away, for a `depth` of 0, 1, then 2.
  template <int depth>
  void prefetch(Handle block) const {
    const Node& node = nodes_[block];
    if constexpr (depth == 0) {
      __builtin_prefetch(&node);
    } else if constexpr (depth == 1) {
      prefetch<0>(node.below);
      prefetch<0>(node.above);
    } else {
      prefetch<0>(nodes_[node.above].above);
      for (const Handle neighbour : {node.below, node.above}) {
        const Node& other = nodes_[neighbour];
        prefetch<0>(other.previous < first_in_bin ? other.previous : none);
        prefetch<0>(other.next);
      }
    }
  }

  Extent extent(Handle block) const { return nodes_[block].extent; }
  std::vector<Handle> free_blocks() const;

 private:
  static constexpr unsigned bin_count = 2048;
  /// Two more meanings of `previous`. The first block in a bin holds this plus the bin's number.
  static constexpr Handle first_in_bin = Handle{0} - bin_count;
  static constexpr Handle taken = none;

  struct alignas(32) Node {
    Extent extent;
    Handle below = none;  ///< The neighbours in space.
    Handle above = none;
    Handle previous = taken;  ///< The neighbours in a bin.
    Handle next = none;
  };

  bool is_free(Handle block) const { return nodes_[block].previous != taken; }
  Handle find(std::uint64_t size) const;
  void link(Handle block) noexcept;
  void unlink(Handle block) noexcept;
  Handle split(Handle block, std::uint64_t size) noexcept;
  void absorb_above(Handle block) noexcept;
  void add_spare_node();
  Handle use_spare_node() noexcept;
  void recycle(Handle node) noexcept;

  std::vector<Node> nodes_{1};  ///< That of `none` is never free, and takes stray `below` links.
  Handle spare_ = none;         ///< A list of unused nodes, through `next`.
  std::uint64_t filled_words_ = 0;
  std::array<std::uint64_t, bin_count / 64> filled_bins_{};
  std::array<Handle, bin_count> bins_{};
};

}  // namespace coreyard
