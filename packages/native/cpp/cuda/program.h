#pragma once

#include "backend.h"
#include "cuda/context.h"

namespace gpu::cuda {

struct CudaKernel final : Kernel {
  struct Entry {
    RawFunction function;
    size_t argumentCount;
  };

  Entry entry{};
  std::shared_ptr<Program> program;
};

// Slow. Takes PTX, a cubin or a fat binary.
std::shared_ptr<Program> loadModule(Context& context, const Bytes& image);

}  // namespace gpu::cuda
