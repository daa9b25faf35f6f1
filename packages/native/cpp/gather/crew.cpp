#include "gather/crew.h"

#include <system_error>

#include "runtime/thread_pool.h"

namespace gpu::gather {

void Crew::run(size_t parts, std::function<void(size_t)> work) {
  if (parts == 0) return;
  Task task{std::move(work), parts};
  Lock lock(mutex_);
  queue_.push_back(&task);
  waitingParts_ += parts;
  recruit(1);
  do {
    while (task.started < parts && working_ < threads_) runPart(lock, task);
    // This thread stops working here, so offer its place to others.
    if (!queue_.empty() && working_ < threads_) {
      queue_.front()->changed.notify_one();
      recruit(0);
    }
    if (task.ended < parts) task.changed.wait(lock);
  } while (task.ended < parts);
  if (task.failure) std::rethrow_exception(task.failure);
}

void Crew::runPart(Lock& lock, Task& task) {
  const size_t part = task.started++;
  if (task.started == task.parts) queue_.remove(&task);
  --waitingParts_;
  if (!task.failure) {
    ++working_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      task.work(part);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    --working_;
    if (failure) task.failure = failure;
  }
  if (++task.ended == task.parts) task.changed.notify_one();
}

void Crew::recruit(size_t alreadyAwake) {
  try {
    while (working_ + recruited_ + alreadyAwake < threads_ && recruited_ + alreadyAwake < waitingParts_) {
      postToThreadPool([self = shared_from_this()] { self->help(); });
      ++recruited_;
    }
  } catch (const std::system_error&) {
    // The system has no more threads to give, so the callers do the work themselves.
  }
}

void Crew::help() {
  Lock lock(mutex_);
  --recruited_;
  while (!queue_.empty() && working_ < threads_) runPart(lock, *queue_.front());
}

}  // namespace gpu::gather
