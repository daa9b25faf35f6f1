#pragma once

#include <sys/resource.h>

#include <atomic>

namespace gpu::gather {

// Learns whether a table's rows are coming from the disk, by what the threads that copy them are charged.
// Asking for a row ahead takes a system call, which is wasted on a row in the page cache.
class DiskWatch {
 public:
  // Runs `copy` with whether the disk has been needed lately.
  template <class Copy>
  void around(const Copy& copy) {
    const long before = diskUse();
    const int quiet = quietCopies_.load(std::memory_order_relaxed);
    copy(quiet < kEnough);
    const bool usedDisk = diskUse() != before;
    balance_.fetch_add(usedDisk ? 1 : -1, std::memory_order_relaxed);
    if (usedDisk) {
      quietCopies_.store(0, std::memory_order_relaxed);
    } else if (quiet < kEnough) {
      quietCopies_.fetch_add(1, std::memory_order_relaxed);
    }
  }

  // How many more copies have needed the disk than have not.
  long balance() const { return balance_; }

 private:
  static constexpr int kEnough = 64;

  static long diskUse() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_inblock + usage.ru_majflt;
  }

  std::atomic<int> quietCopies_{0};
  std::atomic<long> balance_{0};
};

}  // namespace gpu::gather
