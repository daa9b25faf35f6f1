#include "runtime/signal_guard.h"

#include <dlfcn.h>

#include <csignal>
#include <cstring>
#include <mutex>

namespace gpu {
namespace {

constexpr int kSignals = 32;
std::mutex mutex;
int guards = 0;
// From before the first of the guards that overlap: a later one might see a driver's handlers.
struct sigaction saved[kSignals];

bool isDriverCode(void (*handler)(int)) {
  Dl_info owner{};
  return dladdr(reinterpret_cast<void*>(handler), &owner) && std::strstr(owner.dli_fname, ".so") &&
         !std::strstr(owner.dli_fname, "libnode") && !std::strstr(owner.dli_fname, ".node");
}

// The application may have set a handler of its own meanwhile, which must stay.
bool wasTakenOver(int number) {
  struct sigaction now {};
  sigaction(number, nullptr, &now);
  return now.sa_handler != saved[number].sa_handler && isDriverCode(now.sa_handler);
}

}  // namespace

SignalGuard::SignalGuard() {
  const std::lock_guard lock(mutex);
  if (guards++ > 0) return;
  for (int number = 1; number < kSignals; ++number) sigaction(number, nullptr, &saved[number]);
}

SignalGuard::~SignalGuard() {
  const std::lock_guard lock(mutex);
  --guards;
  for (int number = 1; number < kSignals; ++number) {
    if (number != SIGFPE && wasTakenOver(number)) sigaction(number, &saved[number], nullptr);
  }
}

}  // namespace gpu
