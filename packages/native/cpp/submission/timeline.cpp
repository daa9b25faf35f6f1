#include "submission/timeline.h"

#include <algorithm>
#include <limits>

namespace gpu {
namespace {

constexpr size_t kMaxAwaited = 256;
constexpr size_t kRoughLag = 4;
constexpr size_t kMaxRoughStride = 256;
std::atomic<uint64_t> timelinesMade{0};

}  // namespace

Timeline::Timeline(std::shared_ptr<Device> device, std::unique_ptr<Stream> stream)
    : device_(std::move(device)), stream_(std::move(stream)), serial_(++timelinesMade) {}

// An error that passes, such as that of a stream which another library is capturing, leaves the mark owed.
// The next mark covers it, or else the next poll makes it.
void Timeline::mark(size_t steps) {
  std::shared_ptr<Event> event;
  std::exception_ptr fault;
  try {
    event = recordEvent();
  } catch (const Error& error) {
    if (error.isFault()) fault = std::current_exception();
  }
  {
    const std::lock_guard lock(mutex_);
    const uint64_t ticket = issued_.load(std::memory_order_relaxed) + steps;
    if (event) marks_.push_back({ticket, std::move(event)});
    issued_.store(ticket, std::memory_order_release);
    while (!issueAlarms_.empty() && issueAlarms_.begin()->first <= ticket) {
      issueAlarms_.extract(issueAlarms_.begin()).mapped()();
    }
  }
  if (fault) std::rethrow_exception(fault);
}

void Timeline::waitFor(Timeline& other, uint64_t ticket) {
  if (awaited_.size() > kMaxAwaited) awaited_.clear();
  uint64_t& awaited = awaited_[other.serial_];
  if (ticket <= awaited) return;
  if (const auto event = other.eventOf(ticket)) stream_->wait(*event);
  awaited = ticket;
}

uint64_t Timeline::poll() {
  const std::lock_guard lock(mutex_);
  settleOwedMark();
  dropMarks(countReached());
  return reached_;
}

void Timeline::pollRoughly() {
  const std::lock_guard lock(mutex_);
  if (marks_.empty()) return;
  // Launches are under way for a few microseconds, however short. Slower work is asked about a bit at a time.
  const size_t count =
      std::clamp(marks_.size() - std::min(marks_.size(), kRoughLag), size_t{1}, roughStride_);
  const bool done = marks_[count - 1].event->done();
  roughStride_ = done ? std::min(2 * roughStride_, kMaxRoughStride) : (count + 1) / 2;
  if (done) dropMarks(count);
}

void Timeline::dropMarks(size_t count) {
  if (count == 0) return;
  reached_.store(marks_[count - 1].ticket, std::memory_order_release);
  for (; count > 0; --count) {
    auto& event = marks_.front().event;
    if (event.use_count() == 1) device_->spareEvents.put(std::move(event));
    marks_.pop_front();
  }
}

bool Timeline::ended() noexcept {
  try {
    return poll() == issued_;
  } catch (const Error&) {
    return true;
  }
}

std::shared_ptr<Event> Timeline::eventOf(uint64_t ticket) {
  const std::lock_guard lock(mutex_);
  if (ticket <= reached_) return nullptr;
  settleOwedMark();
  const auto found = std::partition_point(marks_.begin(), marks_.end(),
                                          [ticket](const Mark& mark) { return mark.ticket < ticket; });
  if (found == marks_.end()) throw Error("NOT_SUBMITTED", "The command has not reached the driver");
  return found->event;
}

void Timeline::whenIssued(uint64_t ticket, Wake wake) {
  const std::lock_guard lock(mutex_);
  if (ticket <= issued_) return wake();
  issueAlarms_.emplace(ticket, std::move(wake));
}

void Timeline::skipFrom(uint64_t ticket, std::exception_ptr cause) {
  const std::lock_guard lock(mutex_);
  firstSkipped_ = ticket;
  lastSkipped_ = std::numeric_limits<uint64_t>::max();
  skipCause_ = std::move(cause);
}

void Timeline::skipUntil(uint64_t ticket) { lastSkipped_ = ticket; }

std::exception_ptr Timeline::whySkipped(uint64_t ticket) {
  if (ticket > lastSkipped_) return nullptr;
  const std::lock_guard lock(mutex_);
  return ticket >= firstSkipped_ ? skipCause_ : nullptr;
}

std::shared_ptr<Event> Timeline::recordEvent() {
  auto event = device_->spareEvents.take();
  if (!event) event = device_->createEvent({});
  stream_->record(*event);
  return event;
}

void Timeline::settleOwedMark() {
  const uint64_t marked = marks_.empty() ? reached_.load() : marks_.back().ticket;
  if (marked < issued_) marks_.push_back({issued_, recordEvent()});
}

// Marks are reached in order, so galloping finds the boundary with a few queries however many there are.
size_t Timeline::countReached() const {
  size_t count = 0;
  for (size_t step = 1; count < marks_.size();) {
    const size_t next = std::min(count + step, marks_.size());
    if (marks_[next - 1].event->done()) {
      count = next;
      step *= 2;
    } else if (next == count + 1) {
      break;
    } else {
      step = 1;
    }
  }
  return count;
}

}  // namespace gpu
