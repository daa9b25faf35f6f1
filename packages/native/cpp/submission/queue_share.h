#pragma once

#include <cstdint>
#include <string>

namespace gpu {

// One opening's part of a device's count of entries in the driver's queues. Every thread of the process adds
// to the same count, and an opening that goes away takes its part with it.
class QueueShare {
 public:
  explicit QueueShare(const std::string& device);
  ~QueueShare();
  QueueShare(const QueueShare&) = delete;
  QueueShare& operator=(const QueueShare&) = delete;

  // Adds to the count, unless that would pass `ceiling`. While it is past `safe`, every gate says so.
  bool claim(int64_t entries, double ceiling, double safe);

 private:
  struct Count;

  Count& count_;
  int64_t claimed_ = 0;
  double safe_ = 0;
};

}  // namespace gpu
