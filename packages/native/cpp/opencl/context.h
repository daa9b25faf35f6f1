#pragma once

#include <memory>

#include "opencl/api.h"
#include "opencl/row_copier.h"

namespace gpu::opencl {

struct Context {
  explicit Context(RawDevice device)
      : device(device),
        owned(own(GPU_CL_CREATE(clCreateContext, nullptr, 1, &device, nullptr, nullptr),
                  api().clReleaseContext)) {
    if (!(deviceInfo<uint64_t>(kDeviceType) & kTypeCpu))
      rowCopier = std::make_unique<RowCopier>(raw(), device);
  }

  RawContext raw() const { return owned.get(); }

  template <class T>
  T deviceInfo(uint32_t key) const {
    return query<T>(api().clGetDeviceInfo, device, key);
  }

  // `priority` is below, at or above zero, the lower the sooner, and zero unless the device takes hints.
  Owned<RawQueue> createQueue(int priority = 0) const {
    const uint64_t properties[] = {kQueueProperties, kQueueProfiling, priority == 0 ? 0 : kQueuePriority,
                                   priority < 0 ? kPriorityHigh : kPriorityLow, 0};
    return own(GPU_CL_CREATE(clCreateCommandQueueWithProperties, raw(), device, properties),
               api().clReleaseCommandQueue);
  }

  RawDevice device;
  Owned<RawContext> owned;
  // Absent on a CPU, where any memory can back a buffer object, and where building it would be slow.
  std::unique_ptr<RowCopier> rowCopier;
};

using ContextRef = std::shared_ptr<const Context>;

}  // namespace gpu::opencl
