#include "bindings/bind.h"
#include "cuda/nvrtc.h"
#include "runtime/signal_guard.h"

namespace gpu {
namespace {

using Strings = std::vector<std::string>;

Napi::Value openNvrtc(const Call& call, Strings candidates) {
  return call.instance.jobs.compute(
      call.env, [candidates] { return nvrtc::open(candidates); },
      [](Napi::Env env, const std::string& version) { return Napi::String::New(env, version); });
}

Napi::Value compileCuda(const Call& call, std::string source, Strings options, int architecture) {
  return call.instance.jobs.compute(
      call.env, [=] { return nvrtc::compile(source, options, architecture); }, toUint8Array);
}

Napi::Value describe(Napi::Env env, const KernelInfo& kernel) {
  Fields fields(env);
  fields("name", kernel.name);
  fields("symbol", kernel.symbol);
  fields("maxBlockThreads", kernel.maxBlockThreads);
  fields("maxDynamicSharedBytes", kernel.maxDynamicSharedBytes);
  fields("requiredBlock", toArray(env, kernel.requiredBlock));
  fields("parameters", toArray(env, kernel.parameters, [env](const ParameterInfo& parameter) {
           return Fields(env)("size", parameter.size)("type", parameter.type)("local", parameter.local);
         }));
  return fields;
}

Napi::Value loadProgram(const Call& call, Id id, Bytes code, std::string options) {
  code.push_back(0);  // Source and PTX are read as C strings.
  return call.instance.jobs.compute(
      call.env,
      [device = call.registry.share<Device>(id), code = std::move(code), options] {
        const SignalGuard signals;
        return device->load(code, options);
      },
      [id](Napi::Env env, std::shared_ptr<Program> program) -> Napi::Value {
        const auto kernels =
            toArray(env, program->kernels, [env](auto& info) { return describe(env, info); });
        return Fields(env)("kernels", kernels)("id", Instance::of(env).registry.add(program, id));
      });
}

Id createKernel(const Call& call, Id program, size_t index, std::vector<uint32_t> sizes) {
  return call.registry.add(call.registry.get<Program>(program).kernel(index, std::move(sizes)),
                           call.registry.deviceOf(program));
}

}  // namespace

void exportPrograms(Napi::Object exports) {
  GPU_EXPORT(openNvrtc);
  GPU_EXPORT(compileCuda);
  GPU_EXPORT(loadProgram);
  GPU_EXPORT(createKernel);
}

}  // namespace gpu
