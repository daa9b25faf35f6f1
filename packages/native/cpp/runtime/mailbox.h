#pragma once

#include <napi.h>

#include <functional>
#include <mutex>

namespace gpu {

// Carries messages from any thread to one JavaScript thread, through its one threadsafe function.
// Senders share ownership, so a driver callback that comes after the thread has gone is harmless.
class Mailbox {
 public:
  using Message = std::function<void(Napi::Env)>;

  explicit Mailbox(Napi::Env env);

  // Any thread. A message must hold no JavaScript reference, since it may be dropped undelivered.
  void post(Message message);
  void close();

  // JavaScript thread. The event loop stays alive while there are more holds than releases.
  void hold(Napi::Env env);
  void release(Napi::Env env);

 private:
  static void deliver(Napi::Env env, Napi::Function, std::nullptr_t*, Message* message);

  Napi::TypedThreadSafeFunction<std::nullptr_t, Message, deliver> function_;
  std::mutex mutex_;
  bool open_ = true;
  size_t holds_ = 0;
};

}  // namespace gpu
