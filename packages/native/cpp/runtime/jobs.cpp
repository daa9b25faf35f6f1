#include "runtime/jobs.h"

#include "runtime/instance.h"

namespace gpu {

Napi::Promise Jobs::run(Napi::Env env, Work work, Finish finish, Napi::Object pinned, const Post& post) {
  const uint64_t id = nextId_++;
  Pending job{Napi::Promise::Deferred::New(env), std::move(finish), {}};
  if (!pinned.IsEmpty()) job.pinned = Napi::Persistent(pinned);
  const auto promise = job.deferred.Promise();
  {
    std::lock_guard lock(mutex_);
    post([this, id, work = std::move(work)]() mutable {
      std::exception_ptr failure;
      try {
        work();
      } catch (...) {
        failure = std::current_exception();
      }
      work = nullptr;
      mailbox_->post([this, id, failure](Napi::Env env) { settle(env, id, failure); });
      std::lock_guard lock(mutex_);
      if (--running_ == 0) drained_.notify_all();
    });
    ++running_;
  }
  pending_.emplace(id, std::move(job));
  mailbox_->hold(env);
  return promise;
}

void Jobs::settle(Napi::Env env, uint64_t id, std::exception_ptr failure) {
  auto node = pending_.extract(id);
  if (node.empty()) return;
  const Pending& job = node.mapped();
  mailbox_->release(env);
  const Submitter::Ordered ordered(Instance::of(env).submitter);
  try {
    if (failure) std::rethrow_exception(failure);
    job.deferred.Resolve(job.finish ? job.finish(env) : env.Undefined());
  } catch (...) {
    job.deferred.Reject(Instance::of(env).currentError(env).Value());
  }
}

void Jobs::drainUntil(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  drained_.wait_until(lock, deadline, [this] { return running_ == 0; });
}

void Jobs::abandon() {
  std::unique_lock lock(mutex_);
  drained_.wait(lock, [this] { return running_ == 0; });
  pending_.clear();
}

}  // namespace gpu
