#pragma once

#include <napi.h>

#include <deque>

#include "backend.h"
#include "runtime/alarm_clock.h"
#include "runtime/driver_gate.h"
#include "runtime/jobs.h"
#include "runtime/mailbox.h"
#include "runtime/registry.h"
#include "submission/step_buffer.h"
#include "submission/submitter.h"

namespace gpu {

// The addon's state for one load into one JavaScript thread.
class Instance {
 public:
  explicit Instance(Napi::Env env);

  static Instance& of(Napi::Env env) { return *env.GetInstanceData<Instance>(); }

  // The exception being handled, as JavaScript should see it.
  Napi::Error currentError(Napi::Env env) const;

  // The same for a refusal, which gives one object however many streams it has spread to.
  Napi::Object errorFor(Napi::Env env, const std::exception_ptr& cause);

  // A function that any thread may call, at any time, to have `onWake(token)` run on this one.
  std::function<void()> waker(double token);

  // process.exit() runs no cleanup hook, so this does the part that exiting safely needs, within a time
  // limit.
  void settleForExit();

  std::shared_ptr<Mailbox> mailbox;
  Jobs jobs;
  Registry registry;
  DriverGate gate;
  AlarmClock clock;
  StepBuffer step;
  Submitter submitter{registry};
  // The last ticket that had been issued on the stream last polled.
  double issuedAtPoll = 0;
  Napi::FunctionReference onWake;
  Napi::FunctionReference makeError;

 private:
  void tearDown();

  std::deque<std::pair<std::exception_ptr, Napi::ObjectReference>> recentRefusals_;
};

}  // namespace gpu
