#pragma once

#include <algorithm>

#include "backend.h"
#include "cuda/context.h"

namespace gpu::cuda {

class CudaEvent final : public Event {
 public:
  CudaEvent(ContextRef context, RawEvent raw, bool owning)
      : context_(std::move(context)), event_(context_->own(raw, api().cuEventDestroy_v2, owning)) {}

  static RawEvent raw(Event& event) { return static_cast<CudaEvent&>(event).event_.get(); }

  bool done() override {
    Context::Current current(*context_);
    return ready(api().cuEventQuery(event_.get()), "cuEventQuery");
  }

  double millisecondsSince(Event& prior) override {
    Context::Current current(*context_);
    float milliseconds = 0;
    const Result result = api().cuEventElapsedTime(&milliseconds, raw(prior), event_.get());
    if (result == kInvalidHandle) {
      throw Error("NOT_TIMED", "The event is untimed or was never recorded", "cuEventElapsedTime",
                  errorName(result));
    }
    check(result, "cuEventElapsedTime");
    return milliseconds;
  }

  Handle handle() override { return reinterpret_cast<Handle>(event_.get()); }

  Bytes exportIpc() override {
    Context::Current current(*context_);
    IpcHandle exported{};
    GPU_CU(cuIpcGetEventHandle, &exported, event_.get());
    return Bytes(std::begin(exported.bytes), std::end(exported.bytes));
  }

 private:
  ContextRef context_;
  Owned<RawEvent> event_;
};

}  // namespace gpu::cuda
