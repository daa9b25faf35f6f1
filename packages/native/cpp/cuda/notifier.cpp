#include "cuda/notifier.h"

#include "cuda/stream.h"

namespace gpu::cuda {
namespace {

// Owns no driver object, since a driver callback may not call the driver.
struct Alarm {
  std::shared_ptr<std::atomic<bool>> busy;
  std::function<void()> wake;
};

void ring(void* data) {
  const std::unique_ptr<Alarm> alarm(static_cast<Alarm*>(data));
  *alarm->busy = false;
  alarm->wake();
}

}  // namespace

void Notifier::notify(RawEvent event, std::function<void()> wake) {
  Context::Current current(*context_);
  const Side& side = idleSide();
  GPU_CU(cuStreamWaitEvent, side.stream.get(), event, 0);
  *side.busy = true;
  auto alarm = std::make_unique<Alarm>(Alarm{side.busy, std::move(wake)});
  if (useHostFunction_) {
    GPU_CU(cuLaunchHostFunc, side.stream.get(), ring, alarm.get());
  } else {
    // Unlike a host function, this also fires after a fault.
    const auto callback = [](RawStream, Result, void* data) { ring(data); };
    GPU_CU(cuStreamAddCallback, side.stream.get(), callback, alarm.get(), 0);
  }
  alarm.release();
}

Notifier::Side& Notifier::idleSide() {
  for (Side& side : sides_) {
    if (!*side.busy) return side;
  }
  return sides_.emplace_back(Side{createRawStream(*context_, 0, true)});
}

}  // namespace gpu::cuda
