#include "opencl/program.h"

#include <algorithm>

#include "opencl/build.h"

namespace gpu::opencl {
namespace {

struct OpenClProgram final : Program, std::enable_shared_from_this<OpenClProgram> {
  OpenClProgram(ContextRef owner, const char* source, const std::string& options)
      : context(std::move(owner)),
        build(buildSource(api(), context->raw(), context->device, source, options)),
        bindings(build.kernels.size()) {
    kernels = build.descriptions;
  }

  std::shared_ptr<Kernel> kernel(size_t index, std::vector<int32_t> sizes, LaunchMode) override {
    auto kernel = std::make_shared<OpenClKernel>(std::move(sizes));
    kernel->program = shared_from_this();
    kernel->raw = build.kernels.at(index).get();
    kernel->binding = &bindings[index];
    return kernel;
  }

  ContextRef context;
  Build build;
  std::vector<std::mutex> bindings;
};

}  // namespace

RawKernel OpenClKernel::bind(const LaunchRecord& record) const {
  for (uint32_t i = 0; i < sizes.size(); ++i) {
    const uint64_t& slot = record.arguments[firstSlots[i]];
    if (sizes[i] == kPointer && slot == 0) {
      // Given a null SVM pointer, NVIDIA keeps the argument of the launch before.
      GPU_CL(clSetKernelArg, raw, i, sizeof(RawBuffer), &slot);
    } else if (sizes[i] == kPointer) {
      GPU_CL(clSetKernelArgSVMPointer, raw, i, reinterpret_cast<void*>(slot));
    } else if (sizes[i] == kLocal) {
      GPU_CL(clSetKernelArg, raw, i, std::max<uint64_t>(slot, 4), nullptr);  // 0 is refused.
    } else {
      GPU_CL(clSetKernelArg, raw, i, sizes[i], &slot);
    }
  }
  return raw;
}

std::shared_ptr<Program> buildProgram(ContextRef context, const Bytes& source, const std::string& options) {
  return std::make_shared<OpenClProgram>(std::move(context), reinterpret_cast<const char*>(source.data()),
                                         options);
}

}  // namespace gpu::opencl
