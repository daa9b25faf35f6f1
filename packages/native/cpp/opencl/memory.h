#pragma once

#include "backend.h"
#include "opencl/context.h"

namespace gpu::opencl {

std::shared_ptr<Memory> allocateSvm(ContextRef context, size_t bytes);
// Slow. Host memory that the driver can copy from and to without waiting.
std::shared_ptr<Memory> allocateStaging(ContextRef context, size_t bytes);

}  // namespace gpu::opencl
