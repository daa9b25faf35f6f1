#include "cuda/program.h"

#include <cxxabi.h>

#include <cstdlib>

#include "runtime/driver_gate.h"

namespace gpu::cuda {
namespace {

struct CudaProgram final : Program, std::enable_shared_from_this<CudaProgram> {
  std::shared_ptr<Kernel> kernel(size_t index, std::vector<uint32_t> sizes) override {
    auto kernel = std::make_shared<CudaKernel>();
    kernel->entry = {functions.at(index), sizes.size()};
    kernel->program = shared_from_this();
    return kernel;
  }

  Owned<RawModule> module;
  std::vector<RawFunction> functions;
};

// "scale" for "_Z5scalePff", so that kernels need no extern "C".
std::string sourceName(const std::string& symbol) {
  if (symbol.rfind("_Z", 0) != 0) return symbol;
  const Owned<char*> demangled(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!demangled.get()) return symbol;
  std::string name = demangled.get();
  if (name.rfind("void ", 0) == 0) name.erase(0, 5);  // Only templates carry their return type.
  return name.substr(0, name.find('('));
}

int attribute(RawFunction function, int which) {
  int value = 0;
  GPU_CU(cuFuncGetAttribute, &value, which, function);
  return value;
}

KernelInfo prepare(Context& context, RawFunction function) {
  GPU_CU(cuFuncLoad, function);  // Or the first launch would load it, waiting for every running kernel.
  const char* symbol = nullptr;
  GPU_CU(cuFuncGetName, &symbol, function);
  const int dynamicShared = context.attribute(kMaxSharedBytes) - attribute(function, kFunctionStaticShared);
  GPU_CU(cuFuncSetAttribute, function, kFunctionDynamicShared, dynamicShared);

  KernelInfo info;
  info.symbol = symbol;
  info.name = sourceName(symbol);
  info.maxBlockThreads = attribute(function, kFunctionMaxThreads);
  info.maxDynamicSharedBytes = dynamicShared;
  size_t offset = 0, size = 0;
  while (api().cuFuncGetParamInfo(function, info.parameters.size(), &offset, &size) == kSuccess) {
    info.parameters.push_back({size, {}, false});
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

std::shared_ptr<Program> loadModule(Context& context, const Bytes& image) {
  SlowCall loading;
  Context::Current current(context);
  auto program = std::make_shared<CudaProgram>();
  program->module = context.own(loadImage(image), api().cuModuleUnload);
  unsigned count = 0;
  GPU_CU(cuModuleGetFunctionCount, &count, program->module.get());
  program->functions.resize(count);
  if (count > 0) GPU_CU(cuModuleEnumerateFunctions, program->functions.data(), count, program->module.get());
  for (RawFunction function : program->functions) program->kernels.push_back(prepare(context, function));
  return program;
}

}  // namespace gpu::cuda
