#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <optional>

#include "coreyard/range_function.hpp"
#include "runtime/threads/waiting.hpp"

namespace coreyard {

/// Two lines of 64 bytes: processors fetch them in pairs.
inline constexpr std::size_t cache_line_bytes = 128;

/// A loop over [0, count), cut into pieces that are all of one length but the last.
struct Loop {
  RangeFunction body;
  std::size_t count;
  std::size_t piece_length;
  int pieces;
};

/// The place where one caller at a time shares a loop with any number of helpers.
///
/// Helpers never register. They take pieces off a counter, and read the loop only while they hold
/// one, which keeps its caller from leaving. So a caller waits for pieces, not for threads, and a
/// helper that arrives late just takes a piece of the next loop.
class alignas(cache_line_bytes) Job {
 public:
  /// Offers every piece but the first, which is the caller's.
  void post(const Loop& loop);

  /// The caller's part: works, then waits for the pieces that helpers hold. Returns the first
  /// exception, if any.
  std::exception_ptr complete();

  bool has_work() const { return unclaimed_.load() > 0; }

  /// Runs pieces until none is left to take.
  void help();

 private:
  std::optional<int> claim();
  std::uint32_t work_from(int piece);
  bool wait_for_helpers(unsigned generation);

  // All but failure_ fit 64 bytes, so one transfer hands a helper everything it needs.
  std::atomic<int> unclaimed_ = 0;  // Helpers that lose the race for the last piece overdraw it.
  Futex unfinished_ = 0;
  std::optional<Loop> loop_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace coreyard
