#pragma once

#include <atomic>

#include "backend.h"
#include "cuda/context.h"

namespace gpu::cuda {

// Calls back when an event has been reached. A callback in the work stream would stall the kernels behind it
// for some 50 µs, so each one waits on a side stream, which carries one at a time: an early event never
// queues behind a late one.
class Notifier {
 public:
  Notifier(ContextRef context, bool useHostFunction)
      : context_(std::move(context)), useHostFunction_(useHostFunction) {}

  void notify(RawEvent event, std::function<void()> wake);

 private:
  struct Side {
    Owned<RawStream> stream;
    std::shared_ptr<std::atomic<bool>> busy = std::make_shared<std::atomic<bool>>(false);
  };

  Side& idleSide();

  ContextRef context_;
  bool useHostFunction_;
  std::vector<Side> sides_;
};

}  // namespace gpu::cuda
