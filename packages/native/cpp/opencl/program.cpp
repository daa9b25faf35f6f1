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
    kernel->rawProgram = build.program.get();
    kernel->symbol = kernels.at(index).symbol;
    kernel->raw = build.kernels.at(index).get();
    kernel->binding = &bindings[index];
    return kernel;
  }

  ContextRef context;
  Build build;
  std::vector<std::mutex> bindings;
};

}  // namespace

// On NVIDIA's OpenCL, an argument that has been an SVM pointer keeps that value when it is set to null. So
// each choice of null arguments has a kernel of its own.
RawKernel OpenClKernel::kernelFor(const LaunchRecord& record) {
  std::vector<uint32_t> nulls;
  for (uint32_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == kPointer && record.arguments[firstSlots[i]] == 0) nulls.push_back(i);
  }
  if (nulls.empty()) return raw;
  auto& kernel = withNulls_[nulls];
  if (!kernel.get())
    kernel = own(GPU_CL_CREATE(clCreateKernel, rawProgram, symbol.c_str()), api().clReleaseKernel);
  return kernel.get();
}

RawKernel OpenClKernel::bind(const LaunchRecord& record) {
  const RawKernel kernel = kernelFor(record);
  for (uint32_t i = 0; i < sizes.size(); ++i) {
    const uint64_t& slot = record.arguments[firstSlots[i]];
    if (sizes[i] == kPointer && slot == 0) {
      GPU_CL(clSetKernelArg, kernel, i, sizeof(RawBuffer), &slot);
    } else if (sizes[i] == kPointer) {
      GPU_CL(clSetKernelArgSVMPointer, kernel, i, reinterpret_cast<void*>(slot));
    } else if (sizes[i] == kLocal) {
      GPU_CL(clSetKernelArg, kernel, i, std::max<uint64_t>(slot, 4), nullptr);  // 0 is refused.
    } else {
      GPU_CL(clSetKernelArg, kernel, i, sizes[i], &slot);
    }
  }
  return kernel;
}

std::shared_ptr<Program> buildProgram(ContextRef context, const Bytes& source, const std::string& options) {
  return std::make_shared<OpenClProgram>(std::move(context), reinterpret_cast<const char*>(source.data()),
                                         options);
}

}  // namespace gpu::opencl
