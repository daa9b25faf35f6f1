#pragma once

#include <napi.h>

#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <optional>
#include <unordered_map>

#include "runtime/mailbox.h"
#include "runtime/thread_pool.h"

namespace gpu {

// Work that runs on the thread pool and settles a promise. It keeps the event loop alive, and the
// environment is not torn down under it.
class Jobs {
 public:
  using Work = std::function<void()>;
  using Finish = std::function<Napi::Value(Napi::Env)>;
  // Hands a task to another thread.
  using Post = std::function<void(std::function<void()>)>;

  explicit Jobs(std::shared_ptr<Mailbox> mailbox) : mailbox_(std::move(mailbox)) {}

  // Runs and destroys `work` off the JavaScript thread, then resolves with `finish`'s value (or undefined),
  // or rejects with what either threw. `pinned` is kept from the garbage collector until then.
  // `post` chooses the thread.
  Napi::Promise run(Napi::Env env, Work work, Finish finish = {}, Napi::Object pinned = {},
                    const Post& post = postToThreadPool);

  // The same, for work with a result, which `convert(env, result)` turns into the promise's value.
  template <class Compute, class Convert>
  Napi::Promise compute(Napi::Env env, Compute work, Convert convert) {
    auto result = std::make_shared<std::optional<decltype(work())>>();
    return run(
        env, [result, work = std::move(work)] { *result = work(); },
        [result, convert = std::move(convert)](Napi::Env env) -> Napi::Value {
          return convert(env, std::move(**result));
        });
  }

  void drainUntil(std::chrono::steady_clock::time_point deadline);
  // Waits for all work and forgets the promises. The mailbox must be closed.
  void abandon();

 private:
  struct Pending {
    Napi::Promise::Deferred deferred;
    Finish finish;
    Napi::ObjectReference pinned;
  };

  void settle(Napi::Env env, uint64_t id, std::exception_ptr failure);

  std::shared_ptr<Mailbox> mailbox_;
  std::unordered_map<uint64_t, Pending> pending_;
  uint64_t nextId_ = 0;
  std::mutex mutex_;
  std::condition_variable drained_;
  size_t running_ = 0;
};

}  // namespace gpu
