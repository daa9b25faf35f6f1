#include "runtime/mailbox.h"

#include <memory>

namespace gpu {

Mailbox::Mailbox(Napi::Env env) : function_(decltype(function_)::New(env, "gpu-streams", 0, 1)) {
  function_.Unref(env);
}

void Mailbox::post(Message message) {
  auto owned = std::make_unique<Message>(std::move(message));
  std::lock_guard lock(mutex_);
  if (open_ && function_.NonBlockingCall(owned.get()) == napi_ok) owned.release();
}

void Mailbox::close() {
  std::lock_guard lock(mutex_);
  open_ = false;
}

void Mailbox::hold(Napi::Env env) {
  if (holds_++ == 0) function_.Ref(env);
}

void Mailbox::release(Napi::Env env) {
  if (--holds_ == 0) function_.Unref(env);
}

void Mailbox::deliver(Napi::Env env, Napi::Function, std::nullptr_t*, Message* message) {
  std::unique_ptr<Message> owned(message);
  if (env != nullptr) (*owned)(env);
}

}  // namespace gpu
