#pragma once

#include <mutex>

// A child of fork has one thread, and a copy of every lock in whatever state it was.

namespace coreyard {

/// How many forks lie between this process and the one that loaded the library. Whatever was made
/// under another number has lost its threads.
unsigned fork_generation() noexcept;

/// A thread may take locks only in this order, and at most one of each rank.
enum class LockRank { runtime, pool, device, threads };

/// A mutex that fork waits for, so that the child finds it free and what it guards whole. Make and
/// destroy one only while holding no lock of its own or a later rank.
class ForkSafeMutex {
 public:
  explicit ForkSafeMutex(LockRank rank);
  ForkSafeMutex(const ForkSafeMutex&) = delete;
  ForkSafeMutex& operator=(const ForkSafeMutex&) = delete;
  ~ForkSafeMutex();

  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
  LockRank rank_;
};

}  // namespace coreyard
