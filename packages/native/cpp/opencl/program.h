#pragma once

#include "backend.h"
#include "opencl/context.h"

namespace gpu::opencl {

struct OpenClKernel final : Kernel {
  using Kernel::Kernel;

  // Sets the arguments, and returns the kernel to enqueue.
  RawKernel bind(const LaunchRecord& record) const;

  std::shared_ptr<Program> program;
  RawKernel raw = nullptr;
  // `raw` holds its arguments, so this is locked from `bind` until the launch. All users of `raw` share it.
  std::mutex* binding = nullptr;
};

// Slow. `source` ends with a zero.
std::shared_ptr<Program> buildProgram(ContextRef context, const Bytes& source, const std::string& options);

}  // namespace gpu::opencl
