#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <future>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "coreyard/errors.hpp"
#include "coreyard/export.hpp"

namespace coreyard {
namespace detail {

class TaskGroup;

/// Work that is done once, by whichever thread comes to it first.
class COREYARD_API Task {
 public:
  Task();
  virtual ~Task();

  /// Call it before any other thread can see the task.
  void join(TaskGroup& group) noexcept;
  /// Does nothing if the task has already started. The caller must own a share of the task.
  void run() noexcept;
  void wait();
  /// Whether the task has ended.
  bool wait_for(std::chrono::duration<double> timeout);

 protected:
  void rethrow_failure();

 private:
  virtual void invoke() = 0;
  virtual void drop_captures() noexcept = 0;

  std::atomic<std::uint32_t> state_;
  TaskGroup* group_ = nullptr;
  std::exception_ptr failure_;
};

template <typename T>
class TaskOf : public Task {
 public:
  /// Leaves nothing behind: a queue may hold on to the task for a while yet.
  T take() {
    rethrow_failure();
    if constexpr (!std::is_void_v<T>) {
      T result(std::move(*result_));
      result_.reset();
      return result;
    }
  }

 protected:
  std::optional<std::conditional_t<std::is_void_v<T>, bool, T>> result_;
};

template <typename F, typename T>
class CallableTask final : public TaskOf<T> {
 public:
  explicit CallableTask(F callable) : callable_(std::move(callable)) {}

 private:
  void invoke() override {
    if constexpr (std::is_void_v<T>) {
      (*callable_)();
    } else {
      this->result_.emplace((*callable_)());
    }
  }
  void drop_captures() noexcept override { callable_.reset(); }

  std::optional<F> callable_;
};

}  // namespace detail

/// The result of a task. Dropping it neither waits for the task nor cancels it.
///
/// If one of Coreyard's own threads calls `wait` or `get` for a task that has not started, it runs
/// the task itself. So tasks may wait for each other, however few the threads. `wait_for` does not,
/// and keeps to its timeout.
///
/// In a child of fork, all three run a task that the parent had only queued, and throw Error for
/// one that the parent was running.
template <typename T>
class Future {
 public:
  Future() = default;
  explicit Future(std::shared_ptr<detail::TaskOf<T>> task) : task_(std::move(task)) {}
  Future(Future&&) noexcept = default;
  Future& operator=(Future&&) noexcept = default;

  /// False after get() or a move. The other methods then throw Error.
  bool valid() const noexcept { return task_ != nullptr; }

  /// Waits, then returns what the task returned or throws what it threw.
  T get() {
    wait();
    return std::exchange(task_, nullptr)->take();
  }

  /// On return the task has ended, and what it captured has been destroyed.
  void wait() const { task().wait(); }

  template <typename Rep, typename Period>
  std::future_status wait_for(std::chrono::duration<Rep, Period> timeout) const {
    return task().wait_for(timeout) ? std::future_status::ready : std::future_status::timeout;
  }

 private:
  detail::Task& task() const {
    if (!task_) {
      throw Error(
          "A future was asked for its result, but it has no task. Call get() only once, and not "
          "after a move.");
    }
    return *task_;
  }

  std::shared_ptr<detail::TaskOf<T>> task_;
};

namespace detail {

/// A task that calls `callable`, and its future. A returned reference is copied.
template <typename F, typename T = std::decay_t<std::invoke_result_t<std::decay_t<F>&>>>
std::pair<std::shared_ptr<Task>, Future<T>> package(F&& callable) {
  auto task = std::make_shared<CallableTask<std::decay_t<F>, T>>(std::forward<F>(callable));
  return {task, Future<T>(task)};
}

}  // namespace detail
}  // namespace coreyard
