#include <algorithm>
#include <cstring>

#include "bindings/bind.h"
#include "bindings/kernel_info.h"
#include "runtime/signal_guard.h"

namespace gpu {
namespace {

Napi::Value describe(Napi::Env env, const VariableInfo& variable) {
  Fields fields(env);
  fields("symbol", variable.symbol)("name", variable.name);
  return fields("address", variable.address)("bytes", variable.bytes);
}

Napi::Value loadProgram(const Call& call, Id id, Bytes code, std::string options,
                        std::vector<std::string> variables) {
  code.push_back(0);  // Source and PTX are read as C strings.
  return call.instance.jobs.compute(
      call.env,
      [device = call.registry.share<Device>(id), code = std::move(code), options, variables] {
        const SignalGuard signals;
        return device->load(code, options, variables);
      },
      [id](Napi::Env env, std::shared_ptr<Program> program) -> Napi::Value {
        Fields fields(env);
        fields("kernels", describeKernels(env, program->kernels));
        fields("variables",
               toArray(env, program->variables, [env](auto& info) { return describe(env, info); }));
        return fields("id", Instance::of(env).registry.add(program, id));
      });
}

Napi::Value runOnce(const Call& call, Id id, Bytes code, Bytes recordBytes, size_t resultBytes) {
  code.push_back(0);
  LaunchRecord record{};
  std::memcpy(&record, recordBytes.data(), std::min(recordBytes.size(), sizeof record));
  return call.instance.jobs.compute(
      call.env,
      [=, device = call.registry.share<Device>(id)] { return device->runOnce(code, record, resultBytes); },
      toUint8Array);
}

Id createKernel(const Call& call, Id program, size_t index, std::vector<int32_t> sizes, bool cooperative,
                std::vector<uint32_t> cluster) {
  return call.registry.add(
      call.registry.get<Program>(program).kernel(index, std::move(sizes), {cooperative, std::move(cluster)}),
      call.registry.deviceOf(program));
}

}  // namespace

void exportPrograms(Napi::Object exports) {
  GPU_EXPORT(loadProgram);
  GPU_EXPORT(runOnce);
  GPU_EXPORT(createKernel);
}

}  // namespace gpu
