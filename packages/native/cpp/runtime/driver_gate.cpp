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
  std::set<DriverGate::Words*> all;
  int32_t slowCalls = 0;
  int32_t overloads = 0;

  void addSlowCalls(int32_t change) {
    std::lock_guard lock(mutex);
    slowCalls += change;
    for (auto* words : all) words->slowCalls = slowCalls;
  }

  bool anyEntered() {
    std::lock_guard lock(mutex);
    return std::any_of(all.begin(), all.end(), [](auto* words) { return words->entered != 0; });
  }
};

Gates& gates() {
  static auto* gates = new Gates;  // Never destroyed: pool threads outlive static destructors.
  return *gates;
}

}  // namespace

DriverGate::DriverGate() {
  std::lock_guard lock(gates().mutex);
  words.slowCalls = gates().slowCalls;
  words.overloads = gates().overloads;
  gates().all.insert(&words);
}

DriverGate::~DriverGate() {
  std::lock_guard lock(gates().mutex);
  gates().all.erase(&words);
}

void countOverload(int32_t change) {
  std::lock_guard lock(gates().mutex);
  gates().overloads += change;
  for (auto* words : gates().all) words->overloads = gates().overloads;
}

SlowCall::SlowCall() {
  gates().addSlowCalls(1);
  while (gates().anyEntered()) std::this_thread::sleep_for(std::chrono::microseconds(20));
}

SlowCall::~SlowCall() { gates().addSlowCalls(-1); }

}  // namespace gpu
