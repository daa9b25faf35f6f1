#include "runtime/parallel_copy.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <exception>
#include <thread>

#include "gather/copy.h"
#include "runtime/thread_pool.h"

namespace gpu {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr unsigned kMostThreads = 32;
// How long a thread polls for more before it sleeps. Waking one takes as long as copying 256 KiB.
constexpr auto kPolling = 100us;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

// Shares out one copy at a time among helpers from the thread pool. Unlike gather's IoThreads it takes no
// lock and queues nothing, because its caller is a JavaScript thread and a whole copy may last only 10
// microseconds.
class CopyHelpers {
 public:
  // Returns false, having done nothing, if another thread is using the helpers.
  bool tryCopy(size_t parts, const std::function<HostCopy(size_t)>& partOf, unsigned threads) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    partOf_ = &partOf;
    parts_ = parts;
    const size_t width = std::min<size_t>({threads, kMostThreads, parts_});
    width_ = width;
    unfinished_ = parts_;
    unclaimed_ = parts_;
    for (unsigned rank = 1; rank < width; ++rank) recruit(rank);
    while (copyPart()) {
    }
    // Sleeping frees this core for a helper that lost its own in the middle of a part.
    for (const auto sleepFrom = Clock::now() + kPolling; unfinished_ > 0;) {
      if (Clock::now() < sleepFrom) {
        relax();
      } else {
        std::this_thread::sleep_for(10us);
      }
    }
    busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  bool copyPart() {
    size_t left = unclaimed_;
    do {
      if (left == 0) return false;
    } while (!unclaimed_.compare_exchange_weak(left, left - 1));
    // The caller cannot return, and so the members cannot change, until this part is finished.
    copyAlone((*partOf_)(parts_ - left));
    --unfinished_;
    return true;
  }

  void recruit(unsigned rank) {
    if (recruited_[rank].exchange(true)) return;
    try {
      postToThreadPool([this, rank] { help(rank); });
    } catch (const std::exception&) {
      recruited_[rank] = false;  // The system has no more threads to give, so the others do the work.
    }
  }

  // A helper whose rank narrower copies do not reach leaves too.
  void help(unsigned rank) {
    for (auto leaveAt = Clock::now() + kPolling; Clock::now() < leaveAt; relax()) {
      if (rank < width_ && copyPart()) leaveAt = Clock::now() + kPolling;
    }
    recruited_[rank] = false;
  }

  std::atomic<bool> busy_{false};
  std::atomic<bool> recruited_[kMostThreads]{};
  const std::function<HostCopy(size_t)>* partOf_ = nullptr;
  size_t parts_ = 0;
  std::atomic<size_t> width_{0};
  alignas(gather::kCacheLine) std::atomic<size_t> unclaimed_{0};
  alignas(gather::kCacheLine) std::atomic<size_t> unfinished_{0};
};

CopyHelpers helpers;  // It has no destructor, so helpers may outlive the process's static objects.

}  // namespace

void copyAlone(const HostCopy& copy) {
  if (!copy.streaming) {
    std::memcpy(copy.to, copy.from, copy.bytes);
    return;
  }
  gather::copyStreaming(copy.to, copy.from, copy.bytes, copy.from);
  gather::finishStreaming();
}

void copyInParallel(const HostCopy& copy, unsigned threads, size_t partBytes) {
  if (threads < 2 || copy.bytes <= partBytes) return copyAlone(copy);
  const size_t skew =
      reinterpret_cast<uintptr_t>(copy.to) % partBytes;  // How far the target starts into its first part.
  const auto partOf = [&](size_t part) {
    const size_t start = std::max(part * partBytes, skew) - skew;
    const size_t end = std::min((part + 1) * partBytes - skew, copy.bytes);
    return HostCopy{copy.to + start, copy.from + start, end - start, copy.streaming};
  };
  if (!helpers.tryCopy((skew + copy.bytes + partBytes - 1) / partBytes, std::cref(partOf), threads))
    copyAlone(copy);
}

void copyInParallel(const std::vector<HostCopy>& copies, unsigned threads) {
  if (!helpers.tryCopy(
          copies.size(), [&](size_t i) { return copies[i]; }, threads)) {
    std::for_each(copies.begin(), copies.end(), copyAlone);
  }
}

}  // namespace gpu
