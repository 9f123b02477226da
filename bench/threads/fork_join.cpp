// Prints, in seconds, what a two-thread fork-join takes and what CPU time follows the last one.

#include <sched.h>
#include <tbb/blocked_range.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>

#include <atomic>
#include <cstdio>
#include <ctime>
#include <stdexcept>
#include <thread>

#include "bench/threads/measure.hpp"
#include "coreyard/runtime.hpp"

namespace coreyard::bench {
namespace {

using namespace std::chrono_literals;

constexpr int rounds = 300;
constexpr int jobs_per_round = 200;
constexpr int idle_rounds = 9;

void pin_to(int cpu) {
  cpu_set_t set{};
  CPU_SET(cpu, &set);
  if (sched_setaffinity(0, sizeof set, &set) != 0) throw std::runtime_error("cannot pin a thread");
}

/// One library under the common rule. `fork_join(piece)` runs a loop of two pieces.
template <typename ForkJoin>
class Contestant {
 public:
  Contestant(ForkJoin fork_join, const CpuList& cpus) : fork_join_(fork_join), cpus_(cpus) {}

  void time_jobs() {
    // This also wakes the worker, after a pause in which the other library's has gone to sleep.
    std::this_thread::sleep_for(2ms);
    const auto caller = std::this_thread::get_id();
    job([&] { pin_to(cpus_.begin()[std::this_thread::get_id() == caller ? 0 : 1]); });
    const double total = seconds([&] {
      for (int count = 0; count < jobs_per_round; ++count) job([] {});
    });
    job_seconds_.push_back(total / jobs_per_round);
  }

  /// The job is counted too: the process's clock is exact only while its other threads sleep.
  void time_idling() {
    std::this_thread::sleep_for(10ms);
    const std::clock_t start = std::clock();
    job([] {});
    std::this_thread::sleep_for(100ms);
    idle_seconds_.push_back(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }

  void print(const char* name) const {
    std::printf("%s_job %g\n%s_idle %g\n", name, median(job_seconds_), name, median(idle_seconds_));
  }

 private:
  // Neither piece ends until both have begun, so one thread cannot do the job alone.
  template <typename Work>
  void job(const Work& work) {
    begun_.store(0, std::memory_order_relaxed);
    fork_join_([&] {
      work();
      ++begun_;
      while (begun_.load() < 2) {
      }
    });
  }

  ForkJoin fork_join_;
  CpuList cpus_;
  std::vector<double> job_seconds_;
  std::vector<double> idle_seconds_;
  alignas(128) std::atomic<int> begun_ = 0;
};

template <typename Partitioner>
auto with_tbb() {
  return [](const auto& piece) {
    tbb::parallel_for(
        tbb::blocked_range<int>(0, 2), [&](const auto&) { piece(); }, Partitioner());
  };
}

void run() {
  Runtime runtime({.backend = Backend::cpu, .intra_op_threads = 2});
  const Device cpu = runtime.device("CPU:0");
  if (cpu.cpus().size() < 2) throw std::runtime_error("the fork-join benchmark needs two CPUs");
  const tbb::global_control two_threads(tbb::global_control::max_allowed_parallelism, 2);

  Contestant ours(
      [&](const auto& piece) { cpu.parallel_for(2, [&](std::size_t, std::size_t) { piece(); }); },
      cpu.cpus());
  Contestant tbb_simple(with_tbb<tbb::simple_partitioner>(), cpu.cpus());
  Contestant tbb_static(with_tbb<tbb::static_partitioner>(), cpu.cpus());
  // oneTBB sizes itself by the affinity it first sees, so it must start before any pinning.
  with_tbb<tbb::simple_partitioner>()([] {});

  const auto take_turns = [&](int count, const auto& turn) {
    for (int round = 0; round < count; ++round) {
      turn(ours);
      turn(tbb_simple);
      turn(tbb_static);
    }
  };
  take_turns(rounds, [](auto& contestant) { contestant.time_jobs(); });
  take_turns(idle_rounds, [](auto& contestant) { contestant.time_idling(); });

  ours.print("coreyard");
  tbb_simple.print("tbb_simple");
  tbb_static.print("tbb_static");
}

}  // namespace
}  // namespace coreyard::bench

int main() { coreyard::bench::run(); }
