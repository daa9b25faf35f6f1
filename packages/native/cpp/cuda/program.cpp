#include "cuda/program.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>

#include "cuda/memory.h"
#include "cuda/stream.h"
#include "runtime/driver_gate.h"

namespace gpu::cuda {
namespace {

struct CudaProgram final : Program, std::enable_shared_from_this<CudaProgram> {
  std::shared_ptr<Kernel> kernel(size_t index, std::vector<int32_t> sizes, LaunchMode mode) override {
    auto kernel = std::make_shared<CudaKernel>(std::move(sizes));
    kernel->function = functions.at(index);
    if (mode.cooperative) kernel->attributes.push_back({kLaunchCooperative, {1}});
    if (const auto& cluster = mode.cluster; cluster.size() == 3) {
      kernel->attributes.push_back({kLaunchCluster, {cluster[0], cluster[1], cluster[2]}});
    }
    kernel->ordinary = kernel->attributes.empty() && !fixesCluster[index];
    kernel->program = shared_from_this();
    return kernel;
  }

  Owned<RawModule> module;
  std::vector<RawFunction> functions;
  std::vector<bool> fixesCluster;
};

std::string demangled(const std::string& symbol) {
  if (symbol.rfind("_Z", 0) != 0) return symbol;
  const Owned<char*> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text.get() ? text.get() : symbol;
}

int attribute(RawFunction function, int which) {
  int value = 0;
  GPU_CU(cuFuncGetAttribute, &value, which, function);
  return value;
}

bool hasClusters(const Context& context) { return context.attribute(kCapabilityMajor) >= 9; }

KernelInfo prepare(Context& context, RawFunction function) {
  GPU_CU(cuFuncLoad, function);  // Or the first launch would load it, waiting for every running kernel.
  const char* symbol = nullptr;
  GPU_CU(cuFuncGetName, &symbol, function);
  const int dynamicShared = context.attribute(kMaxSharedBytes) - attribute(function, kFunctionStaticShared);
  GPU_CU(cuFuncSetAttribute, function, kFunctionDynamicShared, dynamicShared);
  // Only some devices have clusters of more than 8 blocks, and the others refuse such a launch anyway.
  if (hasClusters(context)) api().cuFuncSetAttribute(function, kFunctionLargeClusters, 1);

  KernelInfo info;
  info.symbol = symbol;
  info.declaration = demangled(symbol);
  info.maxBlockThreads = attribute(function, kFunctionMaxThreads);
  info.maxDynamicSharedBytes = dynamicShared;
  size_t offset = 0, size = 0;
  while (api().cuFuncGetParamInfo(function, info.parameters.size(), &offset, &size) == kSuccess) {
    info.parameters.push_back({size, {}, {}, false});
  }
  return info;
}

RawModule loadImage(const Bytes& image) {
  char log[16384] = {};
  int options[] = {kJitErrorLog, kJitErrorLogSize};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log - 1)};
  RawModule module = nullptr;
  try {
    GPU_CU(cuModuleLoadDataEx, &module, image.data(), 2, options, values);
  } catch (const Error& error) {
    if (std::string(error.code) != "DRIVER") throw;
    throw compileError("load", error.driverError, *log ? log : error.what());
  }
  return module;
}

}  // namespace

void CudaKernel::launch(LaunchRecord& record, RawStream stream) const {
  void* arguments[LaunchRecord::kMaxArguments];
  pointAtArguments(record, arguments);
  const auto &grid = record.grid, &block = record.block;
  if (attributes.empty()) {
    return GPU_CU(cuLaunchKernel, function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                  record.sharedBytes, stream, arguments, nullptr);
  }
  const LaunchConfig config{{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]},
                            record.sharedBytes,          stream,
                            attributes.data(),           static_cast<unsigned>(attributes.size())};
  GPU_CU(cuLaunchKernelEx, &config, function, arguments, nullptr);
}

std::shared_ptr<Program> loadModule(Context& context, const Bytes& image,
                                    const std::vector<std::string>& variables) {
  SlowCall loading;
  Context::Current current(context);
  auto program = std::make_shared<CudaProgram>();
  program->module = context.own(loadImage(image), api().cuModuleUnload);
  unsigned count = 0;
  GPU_CU(cuModuleGetFunctionCount, &count, program->module.get());
  program->functions.resize(count);
  if (count > 0) GPU_CU(cuModuleEnumerateFunctions, program->functions.data(), count, program->module.get());
  for (RawFunction function : program->functions) {
    program->kernels.push_back(prepare(context, function));
    program->fixesCluster.push_back(hasClusters(context) && attribute(function, kFunctionClusterWidth) > 0);
  }
  // Looking a variable up can wait for the driver, so it is not left until it is asked for.
  for (const auto& symbol : variables) {
    VariableInfo info{symbol, demangled(symbol)};
    const Result result =
        api().cuModuleGetGlobal_v2(&info.address, &info.bytes, program->module.get(), symbol.c_str());
    if (result == kSuccess) program->variables.push_back(info);
  }
  return program;
}

Bytes runModuleOnce(Context& context, const Bytes& image, LaunchRecord record, size_t resultBytes) {
  SlowCall running;
  Context::Current current(context);
  const auto program = loadModule(context, image, {});
  const std::vector<int32_t> sizes(program->kernels.at(0).parameters.size(), Kernel::kPointer);
  const auto memory = allocateOnDevice(context, resultBytes);
  const auto stream = createRawStream(context, 0, true);
  record.arguments[0] = memory->address;
  static_cast<CudaKernel&>(*program->kernel(0, sizes, {})).launch(record, stream.get());
  Bytes result(resultBytes);
  GPU_CU(cuMemcpyAsync, reinterpret_cast<Pointer>(result.data()), memory->address, resultBytes, stream.get());
  GPU_CU(cuStreamSynchronize, stream.get());
  return result;
}

}  // namespace gpu::cuda
