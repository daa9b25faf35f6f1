#pragma once

#include <memory>
#include <optional>

#include "cuda/api.h"
#include "runtime/owned.h"

namespace gpu::cuda {

// While another thread captures a graph in CUDA's default mode, a query or an allocation on this one would
// fail and spoil that capture. This exempts the thread, for as long as it lives.
class RelaxedCapture {
 public:
  RelaxedCapture() { api().cuThreadExchangeStreamCaptureMode(&mode_); }
  ~RelaxedCapture() { api().cuThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  int mode_ = kCaptureRelaxed;
};

// A reference to a device's primary context, the one that other CUDA libraries share.
class Context : public std::enable_shared_from_this<Context> {
 public:
  Context(int device, bool wakesByHostFunction) : wakesByHostFunction(wakesByHostFunction), device_(device) {
    GPU_CU(cuDevicePrimaryCtxRetain, &raw_, device);
  }
  ~Context() { api().cuDevicePrimaryCtxRelease_v2(device_); }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  RawContext raw() const { return raw_; }

  int attribute(int which) const {
    int value = 0;
    GPU_CU(cuDeviceGetAttribute, &value, which, device_);
    return value;
  }

  // Makes the context current for calls of the library's own, then leaves the thread as it found it.
  class Current {
   public:
    explicit Current(const Context& context) {
      if (adopted_ == context.raw_) return;
      relaxed_.emplace();
      api().cuCtxGetCurrent(&previous_);
      changed_ = previous_ != context.raw_;
      if (changed_) api().cuCtxSetCurrent(context.raw_);
    }
    ~Current() {
      if (changed_) api().cuCtxSetCurrent(previous_);
    }
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    std::optional<RelaxedCapture> relaxed_;
    RawContext previous_ = nullptr;
    bool changed_ = false;
  };

  // The same for good, on a thread that is the addon's own. It saves the calls above for each launch.
  void adoptThread() const {
    if (adopted_ == raw_) return;
    int mode = kCaptureRelaxed;
    api().cuThreadExchangeStreamCaptureMode(&mode);
    api().cuCtxSetCurrent(adopted_ = raw_);
  }

  // Ties a handle to this context. A failure to destroy it, as after a fault, leaves nothing to be done.
  template <class T>
  Owned<T> own(T handle, Result (*destroy)(T), bool owning = true) {
    return Owned<T>(handle, [context = shared_from_this(), destroy, owning](T raw) {
      if (!owning) return;
      Current current(*context);
      destroy(raw);
    });
  }

  const bool wakesByHostFunction;

 private:
  static inline thread_local RawContext adopted_ = nullptr;

  int device_;
  RawContext raw_ = nullptr;
};

using ContextRef = std::shared_ptr<Context>;

}  // namespace gpu::cuda
