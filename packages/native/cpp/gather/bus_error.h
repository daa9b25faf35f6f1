#pragma once

#include <atomic>
#include <csetjmp>

namespace gpu::gather {

// Touching a page of a mapped file that is no longer there raises SIGBUS. This installs, once, a handler
// that serves `survivesBusError` and passes every other SIGBUS on to whoever had it before.
void installBusErrorHandler();

// Where this thread resumes after a SIGBUS, if anywhere.
sigjmp_buf*& busErrorLanding();

// Returns false if a SIGBUS cut `access` short. Nothing in it may need a destructor.
template <class Access>
[[gnu::noinline]] bool survivesBusError(const Access& access) {
  sigjmp_buf landing;
  if (sigsetjmp(landing, 0) != 0) return false;
  busErrorLanding() = &landing;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  access();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  busErrorLanding() = nullptr;
  return true;
}

}  // namespace gpu::gather
