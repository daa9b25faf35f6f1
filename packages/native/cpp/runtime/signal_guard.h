#pragma once

namespace gpu {

// Undoes what a driver does to the process's signal handlers while this lives. Those built on LLVM install
// handlers that drop the application's listeners when they fire. PoCL's SIGFPE handler stays, since it lets a
// kernel divide by zero.
class SignalGuard {
 public:
  SignalGuard();
  ~SignalGuard();
  SignalGuard(const SignalGuard&) = delete;
  SignalGuard& operator=(const SignalGuard&) = delete;
};

}  // namespace gpu
