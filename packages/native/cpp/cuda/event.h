#pragma once

#include <algorithm>
#include <atomic>

#include "backend.h"
#include "cuda/context.h"

namespace gpu::cuda {

class CudaEvent final : public Event {
 public:
  // Made on first use. The driver can take as long to make one as another thread waits for room in a queue.
  CudaEvent(ContextRef context, unsigned flags) : context_(std::move(context)), flags_(flags) {}
  CudaEvent(ContextRef context, RawEvent raw, bool owning)
      : context_(std::move(context)),
        event_(context_->own(raw, api().cuEventDestroy_v2, owning)),
        raw_(raw) {}

  static RawEvent raw(Event& event) { return static_cast<CudaEvent&>(event).get(); }

  // This needs no current context.
  bool done() override {
    const RelaxedCapture relaxed;
    return !raw_ || ready(api().cuEventQuery(raw_), "cuEventQuery");
  }

  double millisecondsSince(Event& prior) override {
    Context::Current current(*context_);
    float milliseconds = 0;
    const Result result = api().cuEventElapsedTime(&milliseconds, raw(prior), get());
    if (result == kInvalidHandle) {
      throw Error("NOT_TIMED", "The event is untimed or was never recorded", "cuEventElapsedTime",
                  errorName(result));
    }
    check(result, "cuEventElapsedTime");
    return milliseconds;
  }

  Handle handle() override { return reinterpret_cast<Handle>(get()); }

  Bytes exportIpc() override {
    Context::Current current(*context_);
    IpcHandle exported{};
    GPU_CU(cuIpcGetEventHandle, &exported, get());
    return Bytes(std::begin(exported.bytes), std::end(exported.bytes));
  }

 private:
  RawEvent get() {
    if (const RawEvent made = raw_) return made;
    const std::lock_guard lock(making_);
    if (!raw_) {
      Context::Current current(*context_);
      RawEvent made = nullptr;
      GPU_CU(cuEventCreate, &made, flags_);
      event_ = context_->own(made, api().cuEventDestroy_v2);
      raw_ = made;
    }
    return raw_;
  }

  ContextRef context_;
  unsigned flags_ = 0;
  std::mutex making_;
  Owned<RawEvent> event_;
  std::atomic<RawEvent> raw_{nullptr};
};

}  // namespace gpu::cuda
