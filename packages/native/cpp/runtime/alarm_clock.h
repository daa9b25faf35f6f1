#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

namespace gpu {

// Timers finer than the event loop's millisecond. The thread starts on first use and sleeps when none is set.
class AlarmClock {
 public:
  ~AlarmClock() { stop(); }

  void after(std::chrono::microseconds delay, std::function<void()> ring);
  void stop();

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<std::chrono::steady_clock::time_point, std::function<void()>> alarms_;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace gpu
