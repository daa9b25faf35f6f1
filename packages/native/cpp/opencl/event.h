#pragma once

#include "backend.h"
#include "opencl/context.h"

namespace gpu::opencl {

inline bool isDone(RawEvent event) {
  const auto status = query<Status>(api().clGetEventInfo, event, kEventStatus);
  if (status >= 0) return status == kComplete;
  throw Error("DEVICE_FAULT", "A command failed on the device with " + errorName(status), "clGetEventInfo",
              errorName(status));
}

inline Error noInterprocessEvents() { return unsupported("OpenCL has no interprocess events"); }

// An OpenCL event belongs to one command, so recording again swaps in another.
class OpenClEvent final : public Event {
 public:
  explicit OpenClEvent(ContextRef context, Owned<RawEvent> event = {})
      : context_(std::move(context)), event_(std::move(event)) {}

  static OpenClEvent& of(Event& event) { return static_cast<OpenClEvent&>(event); }

  RawEvent raw() {
    const std::lock_guard lock(mutex_);
    if (!event_.get()) {
      event_ = own(GPU_CL_CREATE(clCreateUserEvent, context_->raw()), api().clReleaseEvent);
      GPU_CL(clSetUserEventStatus, event_.get(), kComplete);
    }
    return event_.get();
  }

  void assign(Owned<RawEvent> event) {
    const std::lock_guard lock(mutex_);
    event_ = std::move(event);
  }

  bool done() override {
    const std::lock_guard lock(mutex_);
    return !event_.get() || isDone(event_.get());
  }

  void reset() override { assign({}); }
  Handle handle() override { return reinterpret_cast<Handle>(raw()); }
  Bytes exportIpc() override { throw noInterprocessEvents(); }

  double millisecondsSince(Event& prior) override {
    return static_cast<double>(static_cast<int64_t>(endTime() - of(prior).endTime())) / 1e6;
  }

 private:
  uint64_t endTime() {
    uint64_t nanoseconds = 0;
    const Status status =
        api().clGetEventProfilingInfo(raw(), kProfilingEnd, sizeof nanoseconds, &nanoseconds, nullptr);
    if (status == kNoProfilingInfo) {
      throw Error("NOT_TIMED", "The event's queue has no profiling", "clGetEventProfilingInfo",
                  errorName(status));
    }
    check(status, "clGetEventProfilingInfo");
    return nanoseconds;
  }

  ContextRef context_;
  std::mutex mutex_;
  Owned<RawEvent> event_;
};

}  // namespace gpu::opencl
