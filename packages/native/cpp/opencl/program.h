#pragma once

#include "backend.h"
#include "opencl/context.h"

namespace gpu::opencl {

struct OpenClKernel final : Kernel {
  // Sets the arguments, and returns the kernel to enqueue.
  RawKernel bind(const LaunchRecord& record) const;

  std::shared_ptr<Program> program;
  RawKernel raw = nullptr;
  std::vector<uint32_t> sizes;
  bool endsWithLocal = false;
};

// Slow. `source` ends with a zero.
std::shared_ptr<Program> buildProgram(ContextRef context, const Bytes& source, const std::string& options);

}  // namespace gpu::opencl
