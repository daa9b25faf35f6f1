#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

#include "runtime/registry.h"

namespace gpu::gather {

// Spreads tasks, oldest first, over a bounded number of the pool's threads. Those go from one task straight
// to the next, so while the queue is fed, none has to be woken.
class Crew final : public Resource, public std::enable_shared_from_this<Crew> {
 public:
  explicit Crew(size_t threads) : threads_(threads) {}

  // Calls `work` with 0 to `parts - 1`, and returns, or throws what it threw, once all calls have ended.
  // The caller takes part when there is room, so a pool that is full of callers cannot deadlock.
  void run(size_t parts, std::function<void(size_t)> work);

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Task {
    std::function<void(size_t)> work;
    size_t parts;
    size_t started = 0;
    size_t ended = 0;
    std::exception_ptr failure{};
    std::condition_variable changed{};
  };

  void runPart(Lock& lock, Task& task);
  void recruit(size_t alreadyAwake);
  void help();

  const size_t threads_;
  std::mutex mutex_;
  std::list<Task*> queue_;  // Tasks with parts that have not started.
  size_t waitingParts_ = 0;
  size_t working_ = 0;
  size_t recruited_ = 0;  // Helpers that have been posted and have not yet woken.
};

}  // namespace gpu::gather
