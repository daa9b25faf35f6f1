#pragma once

#include <mutex>

#include "opencl/build.h"
#include "runtime/signal_guard.h"

namespace gpu::opencl {

// A kernel that copies rows. On NVIDIA's OpenCL, clEnqueueCopyBufferRect gives wrong results for buffer
// objects that lie over shared virtual memory.
class RowCopier {
 public:
  // Slow.
  RowCopier(RawContext context, RawDevice device) {
    const SignalGuard signals;
    build_ = buildSource(api(), context, device, kSource, "");
  }

  // Calls `enqueue(kernel, threads)` with the arguments set.
  template <class Enqueue>
  void copy(const RowCopy& rows, Enqueue enqueue) {
    const std::lock_guard lock(binding_);
    const RawKernel kernel = build_.kernels.at(0).get();
    GPU_CL(clSetKernelArgSVMPointer, kernel, 0, reinterpret_cast<void*>(rows.to));
    GPU_CL(clSetKernelArgSVMPointer, kernel, 1, reinterpret_cast<void*>(rows.from));
    const uint64_t sizes[] = {rows.toPitch, rows.fromPitch, rows.width, rows.width * rows.height};
    for (uint32_t i = 0; i < 4; ++i) GPU_CL(clSetKernelArg, kernel, 2 + i, sizeof sizes[i], &sizes[i]);
    enqueue(kernel, sizes[3] < kMaxThreads ? (sizes[3] + 255) / 256 * 256 : kMaxThreads);
  }

 private:
  static constexpr size_t kMaxThreads = 1 << 19;
  static constexpr char kSource[] = R"(
    __kernel void copy(__global uchar* to, __global const uchar* from, ulong toPitch, ulong fromPitch,
                       ulong width, ulong bytes) {
      for (ulong i = get_global_id(0); i < bytes; i += get_global_size(0))
        to[i / width * toPitch + i % width] = from[i / width * fromPitch + i % width];
    })";

  Build build_;
  std::mutex binding_;
};

}  // namespace gpu::opencl
