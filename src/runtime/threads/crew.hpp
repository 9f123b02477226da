#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <thread>
#include <vector>

#include "coreyard/cpu_list.hpp"
#include "runtime/threads/job.hpp"
#include "runtime/threads/waiting.hpp"

namespace coreyard {

/// A team's workers in one process, and the jobs on offer to them. Workers and callers each own a
/// share of it, so it outlives a team that is destroyed from inside a job.
class Crew : public std::enable_shared_from_this<Crew> {
 public:
  /// Adds a worker, or returns false if the system has no more threads. Only before the first run.
  bool hire(const CpuList& cpus);

  /// Runs the loop, with the help of any workers that come in time.
  void run(const Loop& loop);

  /// Ends the workers. It waits for them unless a job is running, since this may be part of it.
  void dismiss();

 private:
  void serve();
  bool needed() const;
  bool linger() const;
  void sleep();
  void keep_awake(int wanted);

  // A caller that finds them all taken works alone: that many callers keep the cores busy anyway.
  static constexpr int max_jobs = 8;
  std::array<Job, max_jobs> jobs_;

  // Callers write these at every job, so they lie apart from all that idle workers poll.
  alignas(cache_line_bytes) std::array<std::atomic<bool>, max_jobs> taken_{};
  std::atomic<int> demand_ = 0;  // How many helpers the running jobs could use.
  std::vector<std::thread> workers_;

  alignas(cache_line_bytes) std::atomic<bool> dismissed_ = false;
  std::atomic<int> asleep_ = 0;  // Not counting those for whom a wake-up is on its way.
  Futex wake_ups_ = 0;
};

}  // namespace coreyard
