#include "runtime/alarm_clock.h"

#include <sys/prctl.h>

namespace gpu {

void AlarmClock::after(std::chrono::microseconds delay, std::function<void()> ring) {
  {
    std::lock_guard lock(mutex_);
    if (stopped_) return;
    if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
    alarms_.emplace(std::chrono::steady_clock::now() + delay, std::move(ring));
  }
  changed_.notify_one();
}

void AlarmClock::stop() {
  {
    std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void AlarmClock::serve() {
  prctl(PR_SET_TIMERSLACK, 1);  // The default lets every timer run 50 µs late.
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    if (alarms_.empty()) {
      changed_.wait(lock);
    } else if (const auto due = alarms_.begin()->first; due > std::chrono::steady_clock::now()) {
      changed_.wait_until(lock, due);
    } else {
      alarms_.extract(alarms_.begin()).mapped()();
    }
  }
}

}  // namespace gpu
