#include "opencl/program.h"

#include <algorithm>
#include <array>

namespace gpu::opencl {
namespace {

struct OpenClProgram final : Program, std::enable_shared_from_this<OpenClProgram> {
  std::shared_ptr<Kernel> kernel(size_t index, std::vector<uint32_t> sizes) override {
    auto kernel = std::make_shared<OpenClKernel>();
    kernel->program = shared_from_this();
    kernel->raw = entries.at(index).get();
    kernel->endsWithLocal = kernels[index].parameters.size() > sizes.size();
    kernel->sizes = std::move(sizes);
    return kernel;
  }

  ContextRef context;
  Owned<RawProgram> program;
  std::vector<Owned<RawKernel>> entries;
};

KernelInfo describe(const Context& context, RawKernel kernel) {
  const auto groupInfo = api().clGetKernelWorkGroupInfo;
  KernelInfo info;
  info.name = info.symbol = queryText(api().clGetKernelInfo, kernel, kKernelName);
  info.maxBlockThreads = query<size_t>(groupInfo, kernel, context.device, kKernelGroupSize);
  const auto available = context.deviceInfo<uint64_t>(kLocalMemory);
  const auto used = query<uint64_t>(groupInfo, kernel, context.device, kKernelLocalMemory);
  info.maxDynamicSharedBytes = available - std::min(used, available);
  const auto required = query<std::array<size_t, 3>>(groupInfo, kernel, context.device, kKernelRequiredSize);
  std::copy(required.begin(), required.end(), info.requiredBlock);
  const auto count = query<uint32_t>(api().clGetKernelInfo, kernel, kArgumentCount);
  for (uint32_t i = 0; i < count; ++i) {
    info.parameters.push_back(
        {0, queryText(api().clGetKernelArgInfo, kernel, i, kArgumentType),
         query<uint32_t>(api().clGetKernelArgInfo, kernel, i, kArgumentSpace) == kSpaceLocal});
  }
  return info;
}

}  // namespace

RawKernel OpenClKernel::bind(const LaunchRecord& record) const {
  uint32_t i = 0;
  for (; i < sizes.size(); ++i) {
    if (sizes[i] == 0) {
      GPU_CL(clSetKernelArgSVMPointer, raw, i, reinterpret_cast<void*>(record.arguments[i]));
    } else {
      GPU_CL(clSetKernelArg, raw, i, sizes[i], &record.arguments[i]);
    }
  }
  if (endsWithLocal)
    GPU_CL(clSetKernelArg, raw, i, std::max(record.sharedBytes, 4u), nullptr);  // 0 is refused.
  return raw;
}

std::shared_ptr<Program> buildProgram(ContextRef context, const Bytes& source, const std::string& options) {
  const auto* text = reinterpret_cast<const char*>(source.data());
  const RawProgram raw = GPU_CL_CREATE(clCreateProgramWithSource, context->raw(), 1, &text, nullptr);
  auto program = std::make_shared<OpenClProgram>();
  program->context = context;
  program->program = own(raw, api().clReleaseProgram);

  const std::string allOptions = "-cl-kernel-arg-info " + options;
  if (const Status status =
          api().clBuildProgram(raw, 1, &context->device, allOptions.c_str(), nullptr, nullptr)) {
    throw compileError("compile", errorName(status),
                       queryText(api().clGetProgramBuildInfo, raw, context->device, kBuildLog));
  }

  uint32_t count = 0;
  GPU_CL(clCreateKernelsInProgram, raw, 0, nullptr, &count);
  std::vector<RawKernel> kernels(count);
  if (count > 0) GPU_CL(clCreateKernelsInProgram, raw, count, kernels.data(), nullptr);
  for (RawKernel kernel : kernels) program->entries.push_back(own(kernel, api().clReleaseKernel));
  for (RawKernel kernel : kernels) program->kernels.push_back(describe(*context, kernel));
  return program;
}

}  // namespace gpu::opencl
