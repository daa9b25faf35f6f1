#pragma once

#include <mutex>
#include <vector>

#include "opencl/api.h"

namespace gpu::opencl {

// A driver's first initialisation may not be thread-safe, as PoCL's is not. Being exported, this is one lock
// even for two copies of the addon.
__attribute__((visibility("default"))) inline std::mutex discoveryMutex;

// Slow on first use. The devices of every platform that have shared virtual memory.
const std::vector<RawDevice>& usableDevices();

}  // namespace gpu::opencl
