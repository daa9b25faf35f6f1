#include "gather/bus_error.h"

#include <csignal>
#include <mutex>
#include <utility>

namespace gpu::gather {
namespace {

struct sigaction previous;

void onBusError(int signal, siginfo_t* info, void* context) {
  const bool isFault = info->si_code > 0;  // As against one sent by kill().
  if (isFault && busErrorLanding()) siglongjmp(*std::exchange(busErrorLanding(), nullptr), 1);
  if (previous.sa_flags & SA_SIGINFO) {
    previous.sa_sigaction(signal, info, context);
  } else if (previous.sa_handler != SIG_DFL && previous.sa_handler != SIG_IGN) {
    previous.sa_handler(signal);
  } else if (isFault || previous.sa_handler == SIG_DFL) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

sigjmp_buf*& busErrorLanding() {
  thread_local sigjmp_buf* landing = nullptr;
  return landing;
}

void installBusErrorHandler() {
  static std::once_flag once;
  std::call_once(once, [] {
    struct sigaction action {};
    action.sa_sigaction = onBusError;
    // With the signal never blocked, sigsetjmp need not save the mask, which would cost a system call a row.
    action.sa_flags = SA_SIGINFO | SA_NODEFER;
    sigaction(SIGBUS, &action, &previous);
  });
}

}  // namespace gpu::gather
