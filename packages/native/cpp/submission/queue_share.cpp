#include "submission/queue_share.h"

#include <cmath>
#include <map>
#include <mutex>

#include "runtime/driver_gate.h"

namespace gpu {

struct QueueShare::Count {
  static Count& of(const std::string& device) {
    static std::mutex mutex;
    static auto* counts =
        new std::map<std::string, Count>;  // Never destroyed: threads outlive static destructors.
    const std::lock_guard lock(mutex);
    return (*counts)[device];
  }

  std::mutex mutex;
  int64_t entries = 0;
  bool overloaded = false;
};

QueueShare::QueueShare(const std::string& device) : count_(Count::of(device)) {}

QueueShare::~QueueShare() {
  if (claimed_ != 0) claim(-claimed_, INFINITY, safe_);
}

bool QueueShare::claim(int64_t entries, double ceiling, double safe) {
  const std::lock_guard lock(count_.mutex);
  if (count_.entries + entries > ceiling) return false;
  count_.entries += entries;
  claimed_ += entries;
  safe_ = safe;
  if (count_.overloaded != (count_.entries > safe)) {
    count_.overloaded = !count_.overloaded;
    countOverload(count_.overloaded ? 1 : -1);
  }
  return true;
}

}  // namespace gpu
