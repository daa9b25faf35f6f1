#pragma once

// The OpenCL C compiler in NVIDIA's driver, used only to make PTX for CUDA. It is reached through the
// platform's dispatch table, so it needs no ICD loader and starts no other vendor's driver.

#include "backend.h"
#include "opencl/api.h"

namespace gpu::opencl {

class NvidiaCompiler final : public Resource {
 public:
  struct Output {
    std::string ptx;
    std::vector<KernelInfo> kernels;
  };

  // The file that holds the compiler's platform, which is not started. Throws UNSUPPORTED without one.
  static std::string libraryPath();

  // Slow, like the destructor. Holds an OpenCL context, and with it device memory, on the card with this
  // UUID.
  explicit NvidiaCompiler(const Bytes& uuid);

  // Slow.
  Output compile(const std::string& source, const std::string& options) const;

 private:
  RawDevice device_;
  Owned<RawContext> context_;
};

}  // namespace gpu::opencl
