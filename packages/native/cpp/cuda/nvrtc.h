#pragma once

#include "backend.h"

namespace gpu::nvrtc {

// Slow. Opens the first of these libraries that loads, unless one is open already, and returns its version.
std::string open(const std::vector<std::string>& candidates);

// Slow. Returns a cubin, or PTX for a device newer than this NVRTC. Needs `open`, but no device.
Bytes compile(const std::string& source, std::vector<std::string> options, int architecture);

}  // namespace gpu::nvrtc
