#pragma once

#include <condition_variable>
#include <thread>

#include "runtime/driver_gate.h"
#include "submission/records.h"

namespace gpu {

// The submission thread of one JavaScript thread, and the ring of steps that it passes to the driver in
// order. JavaScript puts a step there only when the driver has room for it, so no stream can hold up another.
// The thread starts on first use, and sleeps when there is no work.
class Submitter {
 public:
  // Shared with core's driver/ring.ts. The counts are of 32-bit words, and wrap round.
  struct Control {
    alignas(64) std::atomic<uint32_t> written{0};
    alignas(64) std::atomic<uint32_t> done{0};
    alignas(64) std::atomic<uint32_t> awake{0};
    std::atomic<uint32_t> refusals{0};
  };

  // From `ticket` on, the stream's steps are being skipped.
  struct Refusal {
    Id stream;
    uint64_t ticket;
    std::exception_ptr cause;
  };

  static constexpr uint32_t kRingWords = 1 << 18;

  explicit Submitter(const Registry& registry) : registry_(registry) {}
  ~Submitter() { stop(); }

  void* ring() { return ring_.get(); }

  // The rest is for the JavaScript thread.
  void wake();
  // Waits until the ring is empty. A caller that is inside its gate lends it to the thread, and gives up if
  // the driver may block.
  void settle(bool insideGate);
  // Whether the thread is at work, and has asked the driver about this stream just now. A second thread that
  // asks meanwhile slows its launches by half.
  bool keepsPolled(const Timeline& timeline) const;
  std::vector<Refusal> takeRefusals();
  // Drops the steps that are left.
  void stop();

  // JavaScript's own atomics on `control` order its calls of the addon against the thread's work. Doing the
  // same again around a call lets ThreadSanitizer see that.
  struct Ordered {
#ifdef __SANITIZE_THREAD__
    explicit Ordered(Submitter& submitter) : control(submitter.control) { control.done.load(); }
    ~Ordered() { control.written.fetch_add(0); }
    Control& control;
#else
    explicit Ordered(Submitter&) {}
#endif
  };

  Control control;

 private:
  // The head of a step in the ring. Its records follow.
  struct Step {
    uint32_t words;
    Id stream;  // 0 for padding.

    Records records() { return Records::at(this + 1, words - 2); }
  };

  void serve();
  bool awaitWork();
  bool enterGate();
  // Each takes the count at which a step starts, and returns the count after what it has run.
  uint32_t runSome(uint32_t at, uint32_t written);
  uint32_t runGroup(Timeline& timeline, uint32_t at, uint32_t written);
  uint32_t runOne(Timeline& timeline, uint32_t at);
  void finishSteps(Timeline& timeline, size_t steps);
  void refuse(Id stream, Timeline& timeline, uint64_t ticket, std::exception_ptr cause);
  Step& stepAt(uint32_t at) { return reinterpret_cast<Step&>(ring_[at % kRingWords / 2]); }

  const Registry& registry_;
  std::unique_ptr<uint64_t[]> ring_{new uint64_t[kRingWords / 2]};
  DriverGate gate_{true};
  std::atomic<bool> gateLent_{false};
  std::atomic<bool> stopped_{false};
  std::vector<Stream::Launch> group_;

  std::mutex mutex_;
  std::condition_variable called_;
  bool isCalled_ = false;
  std::vector<Refusal> refusals_;
  std::thread thread_;
};

}  // namespace gpu
