#include "runtime/instance.h"

namespace gpu {

using namespace std::chrono_literals;

Instance::Instance(Napi::Env env) : mailbox(std::make_shared<Mailbox>(env)), jobs(mailbox) {
  // Hooks run in reverse, so this one, added after the threadsafe function was made, runs while that exists.
  env.AddCleanupHook([this] { tearDown(); });
}

Napi::Error Instance::currentError(Napi::Env env) const {
  try {
    throw;
  } catch (const Napi::Error& error) {
    return error;
  } catch (const Error& error) {
    if (makeError.IsEmpty()) return Napi::Error::New(env, error.what());
    const auto text = [env](const std::string& value) { return Napi::String::New(env, value); };
    return Napi::Error(env, makeError.Call({text(error.code), text(error.what()), text(error.operation),
                                            text(error.driverError), text(error.log)}));
  } catch (const std::exception& error) {
    return Napi::Error::New(env, error.what());
  }
}

Napi::Object Instance::errorFor(Napi::Env env, const std::exception_ptr& cause) {
  constexpr size_t kRemembered = 16;
  for (const auto& [known, error] : recentRefusals_) {
    if (known == cause) return error.Value();
  }
  if (recentRefusals_.size() == kRemembered) recentRefusals_.pop_front();
  try {
    std::rethrow_exception(cause);
  } catch (...) {
    return recentRefusals_.emplace_back(cause, Napi::Persistent(currentError(env).Value())).second.Value();
  }
}

std::function<void()> Instance::waker(double token) {
  return [mailbox = mailbox, token] {
    mailbox->post([token](Napi::Env env) { of(env).onWake.Call({Napi::Number::New(env, token)}); });
  };
}

void Instance::settleForExit() {
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  mailbox->close();
  gate.words.entered = 0;
  submitter.stop();
  jobs.drainUntil(deadline);
  registry.forEach<Timeline>([deadline](Timeline& timeline) {
    if (!timeline.device().traits.drainsAtExit) return;
    while (!timeline.ended() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(1ms);
  });
}

void Instance::tearDown() {
  mailbox->close();
  gate.words.entered = 0;  // A worker can be terminated inside its gate.
  submitter.stop();
  clock.stop();
  jobs.abandon();
  registry.forEach<Timeline>([](Timeline& timeline) { timeline.stream().finish(); });
  SlowCall freeing;
  registry.clear();
}

}  // namespace gpu
