#pragma once

#include <deque>

#include "backend.h"

namespace gpu {

// A stream with numbered marks. Each mark holds a pooled event until it is known to have been reached,
// so JavaScript can name any point of the stream by a plain number, its ticket. Tickets count from 1.
class Timeline final : public Resource {
 public:
  Timeline(std::shared_ptr<Device> device, std::unique_ptr<Stream> stream)
      : device_(std::move(device)), stream_(std::move(stream)) {}

  Device& device() { return *device_; }
  Stream& stream() { return *stream_; }

  void mark();
  // Returns the last ticket reached.
  uint64_t poll();
  // Whether every mark has been reached, or never will be.
  bool ended() noexcept;
  // The event of a ticket that `poll` has not yet returned. Sharing it takes it out of the pool.
  const std::shared_ptr<Event>& event(uint64_t ticket) const { return marks_.at(ticket - reached_ - 1); }

 private:
  size_t countReached() const;

  std::shared_ptr<Device> device_;
  std::unique_ptr<Stream> stream_;
  std::deque<std::shared_ptr<Event>> marks_;
  uint64_t reached_ = 0;
};

}  // namespace gpu
