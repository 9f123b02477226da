#pragma once

#include <memory>

#include "coreyard/cpu_list.hpp"
#include "coreyard/future.hpp"
#include "runtime/threads/per_process.hpp"

namespace coreyard {

/// The threads that run independent tasks. It works in a child of fork too.
class TaskPool {
 public:
  /// The threads start at the first task, and run on `cpus` unless that is empty. With `threads` of
  /// 1 or less there are none.
  TaskPool(int threads, CpuList cpus);

  /// Waits for all tasks that this process submitted, and for those that they submit, whichever
  /// thread runs them. Called from one of them it returns at once, and the rest still run.
  ~TaskPool();

  /// Runs the task here and now if there are no threads. Any number may be waiting.
  void submit(std::shared_ptr<detail::Task> task);

 private:
  class Workers;

  int threads_;
  CpuList cpus_;
  PerProcess<Workers*> workers_;  // Null if no thread could be made.
};

}  // namespace coreyard
