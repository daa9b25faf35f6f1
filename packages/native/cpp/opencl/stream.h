#pragma once

#include "backend.h"
#include "opencl/context.h"

namespace gpu::opencl {

// OpenCL cannot be asked for a queue's priority, and has no legacy stream to block on, so the stream
// reports what it was made with.
std::unique_ptr<Stream> makeStream(ContextRef context, Owned<RawQueue> queue, int priority, bool nonBlocking);

}  // namespace gpu::opencl
