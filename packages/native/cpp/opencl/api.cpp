#include "opencl/api.h"

#include "runtime/library.h"

namespace gpu::opencl {

const Api& api() {
  static const Api loaded = [] {
    const Library library({"libOpenCL.so.1"}, "NO_DEVICE");
    Api entries{};
#define X(result, name, ...) library.require(entries.name, #name);
    GPU_OPENCL_ENTRIES(X)
#undef X
    return entries;
  }();
  return loaded;
}

std::string errorName(Status status) {
#define X(name, official, value) \
  if (status == name) return #official;
  GPU_OPENCL_ERRORS(X)
#undef X
  return "OpenCL error " + std::to_string(status);
}

void check(Status status, const char* operation) {
  if (status == 0) return;
  const bool outOfMemory = status == kAllocationFailure || status == kOutOfHostMemory;
  const std::string name = errorName(status);
  throw Error(outOfMemory ? "OUT_OF_MEMORY" : "DRIVER", operation + (" failed with " + name), operation,
              name);
}

}  // namespace gpu::opencl
