#include "gather/io_threads.h"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

#include "runtime/thread_pool.h"

namespace gpu::gather {
namespace {

// A thread goes back through the pool's queue this often, so that other work there gets its turn.
constexpr auto kShift = std::chrono::milliseconds(20);

// Each thread that finds more work than members asks for this many others.
constexpr size_t kRecruits = 2;

// Members reach the end of a task together, and hold the lock for less time than it takes to fall asleep.
std::unique_lock<std::mutex> lockEagerly(std::mutex& mutex) {
  for (int attempt = 0; attempt < 200; ++attempt) {
    if (mutex.try_lock()) return {mutex, std::adopt_lock};
  }
  return std::unique_lock(mutex);
}

}  // namespace

void IoThreads::submit(Parts parts, Done done) {
  auto task = std::make_shared<Task>();
  task->parts = parts.count > 0 ? std::move(parts) : Parts{1, [](size_t) {}};
  task->done = std::move(done);
  const auto lock = lockEagerly(mutex_);
  if (members_ < threads_) {
    post();  // If this throws, nothing has been queued.
    ++members_;
  }
  queue_.push_back(std::move(task));
}

void IoThreads::post() {
  postToThreadPool([self = shared_from_this()] { self->serve(); });
}

void IoThreads::recruit() {
  try {
    post();
  } catch (const std::system_error&) {
    serve();  // The system has no more threads to give.
  }
}

void IoThreads::serve() {
  const auto end = std::chrono::steady_clock::now() + kShift;
  while (const auto task = nextTask()) {
    task->runParts();
    if (std::chrono::steady_clock::now() > end) return recruit();
  }
}

// Null when there is none, and this thread is then no member any more.
std::shared_ptr<IoThreads::Task> IoThreads::nextTask() {
  auto lock = lockEagerly(mutex_);
  while (!queue_.empty() && queue_.front()->claimed >= queue_.front()->parts.count) queue_.pop_front();
  if (queue_.empty()) {
    --members_;
    return nullptr;
  }
  const auto task = queue_.front();
  size_t waiting = 0;
  for (auto next = queue_.begin(); next != queue_.end() && waiting < threads_; ++next) {
    waiting += (*next)->parts.count - std::min<size_t>((*next)->claimed, (*next)->parts.count);
  }
  const size_t wanted = std::min({waiting, threads_, members_ + kRecruits});
  const size_t recruits = wanted - std::min(wanted, members_);
  members_ += recruits;
  lock.unlock();
  for (size_t i = 0; i < recruits; ++i) recruit();
  return task;
}

void IoThreads::Task::runParts() {
  for (size_t part = claimed++; part < parts.count; part = claimed++) {
    try {
      if (!hasFailed) parts.work(part);
    } catch (...) {
      if (!hasFailed.exchange(true)) failure = std::current_exception();
    }
    if (++ended < parts.count) continue;
    parts.work = nullptr;
    std::exchange(done, nullptr)(failure);
  }
}

}  // namespace gpu::gather
