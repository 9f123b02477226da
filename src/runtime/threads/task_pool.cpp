#include "runtime/threads/task_pool.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <list>
#include <mutex>
#include <thread>
#include <unsupported/Eigen/CXX11/ThreadPool>
#include <utility>
#include <vector>

#include "runtime/threads/task_group.hpp"
#include "runtime/threads/worker.hpp"

namespace coreyard {
namespace {

constexpr const char* thread_name = "coreyard-task";

// Eigen's EventCount numbers its waiters in 14 bits.
constexpr int max_threads = (1 << 14) - 2;

// Each of Eigen's queues holds 1,024 jobs, and one more would run on its submitter. All may fall to
// the same queue.
constexpr std::size_t eigen_capacity = 1000;

// Eigen's pool cannot stop unless it got every thread it asked for. So threads are started first,
// and wait until a pool of their number gives them its loop.
class Recruit {
 public:
  bool start(const CpuList& cpus) {
    thread_ = start_worker(thread_name, cpus, [loop = loop_.get_future().share()] {
      if (loop.get()) loop.get()();
    });
    return thread_.has_value();
  }

  void assign(std::function<void()> loop) {
    loop_.set_value(std::move(loop));
    assigned_ = true;
  }

  ~Recruit() {
    if (!assigned_) assign(nullptr);
    if (thread_) thread_->join();
  }

 private:
  std::promise<std::function<void()>> loop_;
  bool assigned_ = false;
  std::optional<std::thread> thread_;
};
using Recruits = std::vector<std::unique_ptr<Recruit>>;

Recruits recruit(int wanted, const CpuList& cpus) {
  Recruits recruits;
  while (std::cmp_less(recruits.size(), wanted)) {
    auto next = std::make_unique<Recruit>();
    if (!next->start(cpus)) break;
    recruits.push_back(std::move(next));
  }
  return recruits;
}

struct EigenEnvironment : Eigen::StlThreadEnvironment {
  using EnvThread = Recruit;

  Recruit* CreateThread(std::function<void()> loop) const {
    recruits->back()->assign(std::move(loop));
    Recruit* thread = recruits->back().release();
    recruits->pop_back();
    return thread;
  }

  Recruits* recruits;  // Used only while the pool is being constructed.
};

}  // namespace

/// Eigen's pool, behind a backlog for the jobs that it has no room for.
class TaskPool::Workers {
 public:
  explicit Workers(Recruits& recruits)
      : pool_(static_cast<int>(recruits.size()), EigenEnvironment{{}, &recruits}) {}
  ~Workers() { tasks_.wait(); }

  /// Whether the destructor would wait for the calling thread.
  bool include_caller() const { return pool_.CurrentThreadId() >= 0 || runs_task_of(tasks_); }

  void submit(std::shared_ptr<detail::Task> task) {
    detail::Task& counted = *task;
    Jobs job;  // What can throw comes before anything is counted.
    job.emplace_back([this, task = std::move(task)] {
      pass_place_on();
      task->run();
    });
    counted.join(tasks_);
    if (waiting_.fetch_add(1) >= eigen_capacity) {
      const std::scoped_lock lock(mutex_);
      if (spare_places_ == 0) return backlog_.splice(backlog_.end(), job);
      --spare_places_;
    }
    pool_.Schedule(std::move(job.front()));
  }

 private:
  using Jobs = std::list<std::function<void()>>;

  /// A job has left Eigen's queues.
  void pass_place_on() {
    if (waiting_.fetch_sub(1) <= eigen_capacity) return;
    std::unique_lock lock(mutex_);
    if (backlog_.empty()) {
      ++spare_places_;
      return;
    }
    std::function<void()> next = std::move(backlog_.front());
    backlog_.pop_front();
    lock.unlock();
    pool_.Schedule(std::move(next));
  }

  detail::TaskGroup tasks_;
  std::atomic<std::size_t> waiting_ = 0;  ///< Jobs in Eigen's queues and the backlog together.
  std::mutex mutex_;                      ///< Guards the next two.
  Jobs backlog_;
  std::size_t spare_places_ = 0;  ///< For jobs that were counted, but are not in the backlog yet.
  Eigen::ThreadPoolTempl<EigenEnvironment> pool_;  ///< Last: its threads use all of the above.
};

TaskPool::TaskPool(int threads, CpuList cpus)
    : threads_(std::min(threads, max_threads)), cpus_(std::move(cpus)) {}

TaskPool::~TaskPool() {
  Workers* const* started = workers_.find();
  if (!started || !*started) return;
  Workers* workers = *started;
  if (!workers->include_caller()) {
    delete workers;
  } else if (auto reaper = start_worker(thread_name, {}, [workers] { delete workers; })) {
    // A thread cannot wait for itself. Should no other be had, the workers are left to fall asleep.
    reaper->detach();
  }
}

void TaskPool::submit(std::shared_ptr<detail::Task> task) {
  const auto start = [this] {
    Recruits recruits = recruit(threads_, cpus_);
    return recruits.empty() ? nullptr : new Workers(recruits);
  };
  Workers* workers = threads_ > 1 ? workers_.get(start) : nullptr;
  if (!workers) return task->run();
  workers->submit(std::move(task));
}

}  // namespace coreyard
