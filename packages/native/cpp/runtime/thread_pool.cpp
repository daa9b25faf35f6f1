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
  explicit ThreadPool(size_t limit) : limit_(limit) {}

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

  const size_t limit_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
  size_t threads_ = 0;
  size_t idle_ = 0;
};

}  // namespace

// The pools are never destroyed, as their threads outlive static destructors.

void postToThreadPool(std::function<void()> task) {
  // One thread per core for copying, and some more for calls that only wait.
  static auto* pool = new ThreadPool(std::min(std::thread::hardware_concurrency(), 56u) + 8);
  pool->post(std::move(task));
}

void postToWaitingPool(std::function<void()> task) {
  static auto* pool = new ThreadPool(256);
  pool->post(std::move(task));
}

}  // namespace gpu
