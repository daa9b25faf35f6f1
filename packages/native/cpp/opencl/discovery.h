#pragma once

#include <vector>

#include "opencl/api.h"

namespace gpu::opencl {

// Slow on first use. The devices of every platform that have shared virtual memory.
const std::vector<RawDevice>& usableDevices();

}  // namespace gpu::opencl
