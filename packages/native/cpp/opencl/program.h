#pragma once

#include <map>

#include "backend.h"
#include "opencl/context.h"

namespace gpu::opencl {

struct OpenClKernel final : Kernel {
  using Kernel::Kernel;

  // Sets the arguments, and returns the kernel to enqueue.
  RawKernel bind(const LaunchRecord& record);

  std::shared_ptr<Program> program;
  RawProgram rawProgram = nullptr;
  std::string symbol;
  RawKernel raw = nullptr;
  // `raw` holds its arguments, so this is locked from `bind` until the launch. All users of `raw` share it.
  std::mutex* binding = nullptr;

 private:
  RawKernel kernelFor(const LaunchRecord& record);

  // By the indices of the arguments that are null.
  std::map<std::vector<uint32_t>, Owned<RawKernel>> withNulls_;
};

// Slow. `source` ends with a zero.
std::shared_ptr<Program> buildProgram(ContextRef context, const Bytes& source, const std::string& options);

}  // namespace gpu::opencl
