#pragma once

#include "backend.h"
#include "cuda/context.h"

namespace gpu::cuda {

std::shared_ptr<Memory> allocateOnDevice(Context& context, size_t bytes);
// Slow. The memory has the same address on the host and on the device.
std::shared_ptr<Memory> allocatePageLocked(Context& context, size_t bytes);
bool liesOnHost(Context& context, Address address, size_t bytes);

}  // namespace gpu::cuda
