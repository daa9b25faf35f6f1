#include "runtime/driver_gate.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <set>
#include <thread>

namespace gpu {
namespace {

struct Gates {
  std::mutex mutex;
  std::set<DriverGate*> all;
  int32_t slowCalls = 0;
  int32_t overloads = 0;

  void addSlowCalls(int32_t change) {
    std::lock_guard lock(mutex);
    slowCalls += change;
    for (auto* gate : all) gate->words.slowCalls = slowCalls;
  }

  bool anyEntered(bool ofEveryThread) {
    std::lock_guard lock(mutex);
    return std::any_of(all.begin(), all.end(), [=](auto* gate) {
      return (ofEveryThread || !gate->mayWait) && gate->words.entered != 0;
    });
  }
};

Gates& gates() {
  static auto* gates = new Gates;  // Never destroyed: pool threads outlive static destructors.
  return *gates;
}

}  // namespace

DriverGate::DriverGate(bool mayWait) : mayWait(mayWait) {
  std::lock_guard lock(gates().mutex);
  words.slowCalls = gates().slowCalls;
  words.overloads = gates().overloads;
  gates().all.insert(this);
}

DriverGate::~DriverGate() {
  std::lock_guard lock(gates().mutex);
  gates().all.erase(this);
}

void countOverload(int32_t change) {
  std::lock_guard lock(gates().mutex);
  gates().overloads += change;
  for (auto* gate : gates().all) gate->words.overloads = gates().overloads;
}

SlowCall::SlowCall(Shuts shuts) : weight_(shuts == Shuts::EveryGate ? 1 : DriverGate::kHalf) {
  gates().addSlowCalls(weight_);
  while (gates().anyEntered(shuts == Shuts::EveryGate))
    std::this_thread::sleep_for(std::chrono::microseconds(20));
}

SlowCall::~SlowCall() { gates().addSlowCalls(-weight_); }

}  // namespace gpu
