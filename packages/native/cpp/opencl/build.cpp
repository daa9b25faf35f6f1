#include "opencl/build.h"

#include <algorithm>
#include <array>

namespace gpu::opencl {
namespace {

constexpr uint32_t kNvidia = 0x10DE;

ParameterInfo describeParameter(const Api& driver, RawKernel kernel, uint32_t index) {
  const auto get = driver.clGetKernelArgInfo;
  const auto space = query<uint32_t>(get, kernel, index, kArgumentSpace);
  ParameterInfo info;
  info.type = queryText(get, kernel, index, kArgumentType);
  info.readOnly =
      space == kSpaceConstant || (query<uint64_t>(get, kernel, index, kArgumentQualifiers) & kTypeConst);
  if (query<uint32_t>(get, kernel, index, kArgumentAccess) != kAccessNone) {
    info.kind = "object";
  } else {
    info.kind = space == kSpaceLocal ? "local" : space == kSpacePrivate ? "value" : "pointer";
  }
  return info;
}

// Leaves the parameters blank.
KernelInfo describe(const Api& driver, RawDevice device, RawKernel kernel) {
  const auto groupInfo = driver.clGetKernelWorkGroupInfo;
  KernelInfo info;
  info.symbol = info.declaration = queryText(driver.clGetKernelInfo, kernel, kKernelName);
  info.maxBlockThreads = query<size_t>(groupInfo, kernel, device, kKernelGroupSize);
  const auto available = query<uint64_t>(driver.clGetDeviceInfo, device, kLocalMemory);
  const auto used = query<uint64_t>(groupInfo, kernel, device, kKernelLocalMemory);
  info.maxDynamicSharedBytes = available - std::min(used, available);
  const auto required = query<std::array<size_t, 3>>(groupInfo, kernel, device, kKernelRequiredSize);
  std::copy(required.begin(), required.end(), info.requiredBlock);
  info.parameters.resize(query<uint32_t>(driver.clGetKernelInfo, kernel, kArgumentCount));
  return info;
}

struct Builder {
  Build build(const char* source, const std::string& options) const {
    Build built;
    const RawProgram raw =
        create("clCreateProgramWithSource", driver.clCreateProgramWithSource, context, 1, &source, nullptr);
    built.program = own(raw, driver.clReleaseProgram);
    const auto log = [&] { return queryText(driver.clGetProgramBuildInfo, raw, device, kBuildLog); };
    Status status = driver.clBuildProgram(raw, 1, &device, options.c_str(), nullptr, nullptr);
    if (status == 0 && refusesWarnings && log().find(": warning: ") != std::string::npos)
      status = kBuildFailure;
    if (status != 0) throw compileError("compile", errorName(status), log());
    for (RawKernel kernel : listKernels(raw)) built.kernels.push_back(own(kernel, driver.clReleaseKernel));
    for (const auto& kernel : built.kernels)
      built.descriptions.push_back(describe(driver, device, kernel.get()));
    return built;
  }

  std::vector<RawKernel> listKernels(RawProgram program) const {
    uint32_t count = 0;
    check(driver.clCreateKernelsInProgram(program, 0, nullptr, &count), "clCreateKernelsInProgram");
    std::vector<RawKernel> kernels(count);
    if (count > 0)
      check(driver.clCreateKernelsInProgram(program, count, kernels.data(), nullptr),
            "clCreateKernelsInProgram");
    return kernels;
  }

  Build buildWithParameters(const char* source, const std::string& options) const {
    Build built = build(source, "-cl-kernel-arg-info " + options);
    for (size_t k = 0; k < built.kernels.size(); ++k) {
      auto& parameters = built.descriptions[k].parameters;
      for (uint32_t i = 0; i < parameters.size(); ++i)
        parameters[i] = describeParameter(driver, built.kernels[k].get(), i);
    }
    return built;
  }

  // NVIDIA's compiler cannot describe a program in which some kernel has no parameters. So the code comes
  // from a build without descriptions, and they come from a second one in which a macro gives such kernels a
  // parameter.
  Build buildTwice(const char* source, const std::string& options) const {
    Build built = build(source, options);
    std::string macros;
    for (const auto& kernel : built.descriptions) {
      if (kernel.parameters.empty())
        macros +=
            "#define " + kernel.symbol + "(gpu_streams_void) " + kernel.symbol + "(int gpu_streams_unused)\n";
    }
    for (const auto& described : buildWithParameters((macros + source).c_str(), options).descriptions) {
      for (auto& kernel : built.descriptions) {
        if (kernel.symbol == described.symbol && !kernel.parameters.empty())
          kernel.parameters = described.parameters;
      }
    }
    return built;
  }

  const Api& driver;
  RawContext context;
  RawDevice device;
  bool refusesWarnings = false;
};

// Takes every `option` out of `options`, and says whether there was one.
bool takeOption(std::string& options, const std::string& option) {
  const size_t length = (options = " " + options + " ").size();
  for (size_t at; (at = options.find(" " + option + " ")) != std::string::npos;)
    options.erase(at, option.size() + 1);
  return options.size() < length;
}

}  // namespace

Build buildSource(const Api& driver, RawContext context, RawDevice device, const char* source,
                  std::string options) {
  Builder builder{driver, context, device};
  // NVIDIA's compiler applies these two to every later build of the process, so it is never given them.
  if (query<uint32_t>(driver.clGetDeviceInfo, device, kVendorId) == kNvidia) {
    const bool ignoresWarnings = takeOption(options, "-w");
    builder.refusesWarnings = takeOption(options, "-Werror") && !ignoresWarnings;
  }
  try {
    return builder.buildWithParameters(source, options);
  } catch (const Error& error) {
    if (error.log.find("Parsing error near '}'") == std::string::npos) throw;
    return builder.buildTwice(source, options);
  }
}

}  // namespace gpu::opencl
