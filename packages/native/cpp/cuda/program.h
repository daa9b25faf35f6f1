#pragma once

#include "backend.h"
#include "cuda/context.h"

namespace gpu::cuda {

struct CudaKernel final : Kernel {
  using Kernel::Kernel;

  // Points each of `pointers`, as the driver takes them, at its argument in the record.
  void pointAtArguments(LaunchRecord& record, void** pointers) const {
    for (size_t i = 0; i < firstSlots.size(); ++i) pointers[i] = &record.arguments[firstSlots[i]];
  }

  // The context must be current.
  void launch(LaunchRecord& record, RawStream stream) const;

  RawFunction function = nullptr;
  std::vector<LaunchAttribute> attributes;
  // Neither cooperative nor in clusters, so a plain graph node can run it.
  bool ordinary = true;
  std::shared_ptr<Program> program;
};

// Slow. Takes PTX, a cubin or a fat binary, and looks up those of `variables` that it has.
std::shared_ptr<Program> loadModule(Context& context, const Bytes& image,
                                    const std::vector<std::string>& variables);

// Slow. See Device::runOnce.
Bytes runModuleOnce(Context& context, const Bytes& image, LaunchRecord record, size_t resultBytes);

}  // namespace gpu::cuda
