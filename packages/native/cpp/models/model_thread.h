#pragma once

#include <functional>

namespace gpu::models {

// A thread that one model has to itself. Runtimes keep state for each thread that calls them: cuDNN's plans,
// cuBLAS's handles and OpenMP's teams. On the shared pool, each new thread would pay for all of that again.
//
// The thread never ends, since that state cannot be destroyed safely while the process exits. It passes to
// the next model instead.
class ModelThread {
 public:
  // With `lingers`, the thread polls for a moment after each task before it sleeps. That suits tasks which
  // only enqueue, since the next often follows at once.
  explicit ModelThread(bool lingers = false);
  ~ModelThread();
  ModelThread(const ModelThread&) = delete;
  ModelThread& operator=(const ModelThread&) = delete;

  // Runs `task`, which must not throw, after the tasks posted before it.
  void post(std::function<void()> task) const;

  struct Worker;

 private:
  Worker* worker_;
};

}  // namespace gpu::models
