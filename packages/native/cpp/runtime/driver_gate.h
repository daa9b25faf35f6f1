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

  // A gate is that of a JavaScript thread, unless its thread `mayWait`.
  explicit DriverGate(bool mayWait = false);
  ~DriverGate();
  DriverGate(const DriverGate&) = delete;
  DriverGate& operator=(const DriverGate&) = delete;

  // The low half of `slowCalls` counts those that shut every gate, and the high half the others.
  static constexpr int32_t kHalf = 1 << 16;

  const bool mayWait;
  Words words;
};

void countOverload(int32_t change);

// Shuts gates for as long as it lives. Not for a thread that has entered its own gate.
class SlowCall {
 public:
  // A long call that takes the driver's lock only now and then shuts only JavaScript's gates. The submission
  // threads then pass on the commands of other streams.
  enum class Shuts { EveryGate, JavaScriptGates };

  explicit SlowCall(Shuts shuts = Shuts::EveryGate);
  ~SlowCall();
  SlowCall(const SlowCall&) = delete;
  SlowCall& operator=(const SlowCall&) = delete;

 private:
  int32_t weight_;
};

}  // namespace gpu
