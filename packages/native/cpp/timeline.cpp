#include "timeline.h"

#include <algorithm>

namespace gpu {

void Timeline::mark() {
  auto& spare = device_->spareEvents;
  if (spare.empty()) spare.push_back(device_->createEvent({}));
  stream_->record(*spare.back());
  marks_.push_back(std::move(spare.back()));
  spare.pop_back();
}

uint64_t Timeline::poll() {
  for (size_t count = countReached(); count > 0; --count, ++reached_) {
    if (auto& event = marks_.front(); event.use_count() == 1) {
      event->reset();
      device_->spareEvents.push_back(std::move(event));
    }
    marks_.pop_front();
  }
  return reached_;
}

bool Timeline::ended() noexcept {
  try {
    return countReached() == marks_.size();
  } catch (const Error&) {
    return true;
  }
}

// Marks are reached in order, so galloping finds the boundary with a few queries however many there are.
size_t Timeline::countReached() const {
  size_t count = 0;
  for (size_t step = 1; count < marks_.size();) {
    const size_t next = std::min(count + step, marks_.size());
    if (marks_[next - 1]->done()) {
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
