#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <map>
#include <mutex>
#include <unordered_map>

#include "backend.h"

namespace gpu {

// A stream whose steps are numbered from 1, so that JavaScript can name any point of it by a plain number,
// its ticket. A mark holds a pooled event from the end of a step, or of a group of them, until it is known to
// have been reached. One thread at a time issues steps, and any may ask about them meanwhile.
class Timeline final : public Resource {
 public:
  Timeline(std::shared_ptr<Device> device, std::unique_ptr<Stream> stream);

  Device& device() { return *device_; }
  Stream& stream() { return *stream_; }

  // The last ticket that has gone to the driver, and the last that the device is known to have reached.
  uint64_t issued() const { return issued_; }
  uint64_t reached() const { return reached_; }

  // Ends so many steps. They get their tickets even if this throws, which only a fault makes it do.
  void mark(size_t steps = 1);
  // Makes the stream wait for an issued ticket of another.
  void waitFor(Timeline& other, uint64_t ticket);

  // Asks the driver how far the stream has come, and returns that.
  uint64_t poll();
  // The same with one query at most, which leaves out the newest marks. It suits a stream that is being fed.
  void pollRoughly();
  // Whether every mark has been reached, or never will be.
  bool ended() noexcept;
  // The event of an issued ticket, or null once it is known to have been reached. Sharing it takes it out of
  // the pool.
  std::shared_ptr<Event> eventOf(uint64_t ticket);
  // Calls `wake` once, on any thread, when `ticket` has been issued.
  void whenIssued(uint64_t ticket, Wake wake);

  // After the driver refuses a step of the ring, the stream's later steps there are skipped: all of them at
  // first, and once JavaScript has heard of it, those that it had queued by then.
  void skipFrom(uint64_t ticket, std::exception_ptr cause);
  void skipUntil(uint64_t ticket);
  // Why this ticket's step is skipped, or null.
  std::exception_ptr whySkipped(uint64_t ticket);

  // Whether the submission thread may fold its launches.
  std::atomic<bool> batches{false};
  // When the submission thread last polled it, in nanoseconds of the steady clock.
  std::atomic<int64_t> polledAt{0};

 private:
  struct Mark {
    uint64_t ticket;
    std::shared_ptr<Event> event;
  };

  std::shared_ptr<Event> recordEvent();
  void settleOwedMark();
  size_t countReached() const;
  void dropMarks(size_t count);

  std::shared_ptr<Device> device_;
  std::unique_ptr<Stream> stream_;
  const uint64_t serial_;
  // The latest ticket of each other timeline, by its serial, that the stream has been told to wait for.
  std::unordered_map<uint64_t, uint64_t> awaited_;
  std::atomic<uint64_t> issued_{0};
  std::atomic<uint64_t> reached_{0};
  std::atomic<uint64_t> lastSkipped_{0};

  std::mutex mutex_;
  std::deque<Mark> marks_;
  std::multimap<uint64_t, Wake> issueAlarms_;
  size_t roughStride_ = 64;
  uint64_t firstSkipped_ = 0;
  std::exception_ptr skipCause_;
};

}  // namespace gpu
