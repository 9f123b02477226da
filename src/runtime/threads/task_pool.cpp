#include "runtime/threads/task_pool.hpp"

#include <algorithm>
#include <functional>
#include <future>
#include <thread>
#include <unsupported/Eigen/CXX11/ThreadPool>
#include <utility>
#include <vector>

#include "runtime/threads/worker.hpp"

namespace coreyard {
namespace {

constexpr const char* thread_name = "coreyard-task";

// Eigen's EventCount numbers its waiters in 14 bits.
constexpr int max_threads = (1 << 14) - 2;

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

struct TaskPool::Workers {
  explicit Workers(Recruits& recruits)
      : pool(static_cast<int>(recruits.size()), EigenEnvironment{{}, &recruits}) {}

  Eigen::ThreadPoolTempl<EigenEnvironment> pool;
};

TaskPool::TaskPool(int threads, CpuList cpus)
    : threads_(std::min(threads, max_threads)), cpus_(std::move(cpus)) {}

TaskPool::~TaskPool() {
  Workers* const* started = workers_.find();
  if (!started || !*started) return;
  Workers* workers = *started;
  if (workers->pool.CurrentThreadId() < 0) {
    delete workers;
  } else if (auto reaper = start_worker(thread_name, {}, [workers] { delete workers; })) {
    // A thread cannot join itself. Should no other be had, the workers are left to fall asleep.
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
  workers->pool.Schedule([task = std::move(task)] { task->run(); });
}

}  // namespace coreyard
