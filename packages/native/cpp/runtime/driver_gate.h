#pragma once

#include <atomic>
#include <cstdint>

namespace gpu {

// Freeing memory, page-locking it and loading modules take a lock inside the driver, and some hold it until
// every running kernel has ended. A JavaScript thread that called the driver meanwhile would wait as long.
//
// So each JavaScript thread, and its submission thread, has a gate: words that it reads and writes with
// Atomics. It sets `entered`, and calls the driver only if `slowCalls` is then zero. A SlowCall raises
// `slowCalls` on every gate in the process, and starts once it has seen each `entered` clear.
class DriverGate {
 public:
  struct Words {
    std::atomic<int32_t> entered{0};
    std::atomic<int32_t> slowCalls{0};
    // How many devices have more in the driver's queues than is sure to fit.
    std::atomic<int32_t> overloads{0};
  };

  DriverGate();
  ~DriverGate();
  DriverGate(const DriverGate&) = delete;
  DriverGate& operator=(const DriverGate&) = delete;

  Words words;
};

void countOverload(int32_t change);

// Shuts every gate for as long as it lives. Not for a thread that has entered its own gate.
class SlowCall {
 public:
  SlowCall();
  ~SlowCall();
  SlowCall(const SlowCall&) = delete;
  SlowCall& operator=(const SlowCall&) = delete;
};

}  // namespace gpu
