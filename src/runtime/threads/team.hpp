#pragma once

#include <cstddef>
#include <memory>

#include "coreyard/cpu_list.hpp"
#include "coreyard/range_function.hpp"
#include "runtime/threads/affinity.hpp"
#include "runtime/threads/per_process.hpp"

namespace coreyard {

class Crew;

/// The threads that share one operation. Any thread may use it at any time, also from inside a job
/// and in a child of fork, and a job may destroy it.
class Team {
 public:
  /// `threads` counts the caller. The others start at the first job that can use them, and run on
  /// `cpus` unless that is empty. An `exclusive` team owns those CPUs: its workers get one each if
  /// there are enough, and a caller stays within them for the length of its call.
  Team(int threads, CpuList cpus, bool exclusive);
  ~Team();

  /// Calls `body` on ranges that cover [0, count) once, none but the last shorter than `grain`.
  /// After an exception no more ranges begin, and the first is rethrown once all have ended.
  void parallel_for(std::size_t count, std::size_t grain, RangeFunction body);

  int threads() const { return threads_; }

 private:
  void share(std::size_t count, std::size_t grain, RangeFunction body);
  std::shared_ptr<Crew> start_crew() const;

  int threads_;
  CpuList cpus_;
  CpuMask mask_;
  bool exclusive_;
  PerProcess<std::shared_ptr<Crew>> crew_;
};

}  // namespace coreyard
