#pragma once

#include "backend.h"
#include "opencl/api.h"

namespace gpu::opencl {

// A program that has been built for one device, with all of its kernels.
struct Build {
  Owned<RawProgram> program;
  std::vector<Owned<RawKernel>> kernels;
  std::vector<KernelInfo> descriptions;
};

// Slow. Throws COMPILE with the compiler's log.
Build buildSource(const Api& driver, RawContext context, RawDevice device, const char* source,
                  std::string options);

}  // namespace gpu::opencl
