#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>

#include "runtime/registry.h"

namespace gpu::gather {

// Work that can be done in parts, on any threads and in any order.
struct Parts {
  size_t count;
  std::function<void(size_t)> work;
};

// Spreads tasks, oldest first, over a bounded number of the pool's threads. Waking a thread can take as long
// as a part does, so none waits for another: they claim parts with no lock, go from one task straight to the
// next, and whichever ends a task's last part reports it.
class IoThreads final : public Resource, public std::enable_shared_from_this<IoThreads> {
 public:
  using Done = std::function<void(std::exception_ptr)>;

  explicit IoThreads(size_t threads) : threads_(threads) {}

  // Returns at once. `done` gets what a part threw, or null, after all have ended and `parts` has been
  // destroyed.
  void submit(Parts parts, Done done);

 private:
  struct Task {
    Parts parts;
    Done done;
    std::atomic<size_t> claimed{0};
    std::atomic<size_t> ended{0};
    std::atomic<bool> hasFailed{false};
    std::exception_ptr failure{};

    void runParts();
  };

  void post();
  // Hands a place that has been counted in `members_` to a thread of the pool.
  void recruit();
  void serve();
  std::shared_ptr<Task> nextTask();

  const size_t threads_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<Task>> queue_;
  size_t members_ = 0;  // The threads that are serving, or have been asked to.
};

}  // namespace gpu::gather
