#include "runtime/threads/crew.hpp"

#include <algorithm>
#include <utility>

#include "runtime/threads/worker.hpp"

namespace coreyard {
namespace {

// An idle worker stays up long enough to bridge the gap between a program's operations. Meanwhile
// it keeps offering its CPU, which the thread that has the work may be waiting for.
constexpr std::chrono::microseconds linger_time{100};
constexpr std::chrono::microseconds time_between_yields{4};

// Takes one off the count, unless it is zero.
template <typename T>
bool take_one(std::atomic<T>& count) {
  T value = count.load();
  while (value > 0 && !count.compare_exchange_weak(value, value - 1)) {
  }
  return value > 0;
}

}  // namespace

bool Crew::hire(const CpuList& cpus) {
  // Room first: a running thread must not be dropped for want of memory.
  workers_.emplace_back();
  auto worker = start_worker("coreyard-cpu", cpus, [crew = shared_from_this()] { crew->serve(); });
  if (worker) {
    workers_.back() = std::move(*worker);
  } else {
    workers_.pop_back();
  }
  return worker.has_value();
}

void Crew::run(const Loop& loop) {
  int place = 0;
  while (place < max_jobs && taken_[place].exchange(true, std::memory_order_acquire)) ++place;
  if (place == max_jobs) return loop.body(0, loop.count);

  const int helpers = loop.pieces - 1;
  const int demand = demand_ += helpers;
  jobs_[place].post(loop);
  keep_awake(demand);
  const std::exception_ptr failure = jobs_[place].complete();
  demand_ -= helpers;
  taken_[place].store(false, std::memory_order_release);
  if (failure) std::rethrow_exception(failure);
}

void Crew::dismiss() {
  const bool busy = demand_.load() > 0;
  dismissed_.store(true);
  keep_awake(static_cast<int>(workers_.size()));
  for (std::thread& worker : workers_) busy ? worker.detach() : worker.join();
}

void Crew::serve() {
  while (!dismissed_.load()) {
    for (Job& job : jobs_) job.help();
    if (!linger()) sleep();
  }
}

bool Crew::needed() const {
  return std::ranges::any_of(jobs_, &Job::has_work) || dismissed_.load();
}

// Whether the worker was needed before its time was up.
bool Crew::linger() const {
  const auto spin = [this] { return spin_until([this] { return needed(); }, time_between_yields); };
  if (spin()) return true;
  const auto deadline = std::chrono::steady_clock::now() + linger_time;
  while (std::chrono::steady_clock::now() < deadline) {
    std::this_thread::yield();
    if (spin()) return true;
  }
  return false;
}

// No wake-up is lost: a worker counts itself asleep and then looks for work, a caller posts work
// and then looks for sleepers, and all four steps are sequentially consistent.
void Crew::sleep() {
  ++asleep_;
  if (needed() && take_one(asleep_)) return;
  while (!take_one(wake_ups_)) sleep_on(wake_ups_, 0);
}

void Crew::keep_awake(int wanted) {
  const int spare = std::max(static_cast<int>(workers_.size()) - wanted, 0);
  int asleep = asleep_.load();
  while (asleep > spare && !asleep_.compare_exchange_weak(asleep, spare)) {
  }
  if (asleep <= spare) return;
  wake_ups_ += asleep - spare;
  wake(wake_ups_, asleep - spare);
}

}  // namespace coreyard
