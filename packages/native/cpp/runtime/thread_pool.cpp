#include "runtime/thread_pool.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace gpu {
namespace {

class ThreadPool {
 public:
  void post(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    if (tasks_.size() >= idle_ && threads_ < limit_) {
      std::thread([this] { serve(); }).detach();
      ++threads_;
    }
    tasks_.push_back(std::move(task));
    lock.unlock();
    posted_.notify_one();
  }

 private:
  void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      ++idle_;
      posted_.wait(lock, [this] { return !tasks_.empty(); });
      --idle_;
      auto task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
    }
  }

  // One per core for copying, and some more for calls that only wait.
  const size_t limit_ = std::min(std::thread::hardware_concurrency(), 56u) + 8;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
  size_t threads_ = 0;
  size_t idle_ = 0;
};

}  // namespace

void postToThreadPool(std::function<void()> task) {
  static auto* pool = new ThreadPool;  // Never destroyed: its threads outlive static destructors.
  pool->post(std::move(task));
}

}  // namespace gpu
