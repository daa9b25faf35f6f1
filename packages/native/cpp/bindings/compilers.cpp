#include "bindings/bind.h"
#include "bindings/kernel_info.h"
#include "cuda/nvrtc.h"
#include "opencl/nvidia_compiler.h"
#include "runtime/signal_guard.h"

namespace gpu {
namespace {

using opencl::NvidiaCompiler;
using Strings = std::vector<std::string>;

template <class T>
Napi::Array toValues(Napi::Env env, const std::vector<T>& items) {
  return toArray(env, items, [env](const T& item) { return Napi::Value::From(env, item); });
}

Napi::Value openNvrtc(const Call& call, std::string library) {
  return call.instance.jobs.compute(
      call.env, [library] { return nvrtc::open(library); },
      [](Napi::Env env, const nvrtc::Description& found) -> Napi::Value {
        Fields fields(env);
        fields("path", found.path)("major", found.major)("minor", found.minor);
        return fields("architectures", toValues(env, found.architectures));
      });
}

Napi::Value compileCuda(const Call& call, std::string library, std::string source, Strings options,
                        Strings headerNames, Strings headerTexts, Strings expressions) {
  return call.instance.jobs.compute(
      call.env,
      [library, input = nvrtc::Input{source, options, headerNames, headerTexts, expressions}] {
        return nvrtc::compile(library, input);
      },
      [](Napi::Env env, const nvrtc::Output& output) -> Napi::Value {
        Fields fields(env);
        fields("code", toUint8Array(env, output.code))("log", output.log);
        return fields("symbols", toValues(env, output.symbols));
      });
}

Napi::Value findNvidiaCompiler(const Call& call) {
  return call.instance.jobs.compute(
      call.env, NvidiaCompiler::libraryPath,
      [](Napi::Env env, const auto& path) { return Napi::String::New(env, path); });
}

Napi::Value openNvidiaCompiler(const Call& call, Bytes uuid) {
  return call.instance.jobs.compute(
      call.env,
      [uuid] {
        const SignalGuard signals;
        return std::make_shared<NvidiaCompiler>(uuid);
      },
      [](Napi::Env env, std::shared_ptr<NvidiaCompiler> compiler) {
        return Napi::Number::New(env, Instance::of(env).registry.add(compiler));
      });
}

Napi::Value compileOpenCl(const Call& call, Id id, std::string source, std::string options) {
  return call.instance.jobs.compute(
      call.env,
      [compiler = call.registry.share<NvidiaCompiler>(id), source, options] {
        const SignalGuard signals;
        return compiler->compile(source, options);
      },
      [](Napi::Env env, const NvidiaCompiler::Output& output) -> Napi::Value {
        return Fields(env)("ptx", output.ptx)("kernels", describeKernels(env, output.kernels));
      });
}

// Unlike releaseAsync, this leaves CUDA's gate open.
Napi::Value closeNvidiaCompiler(const Call& call, Id id) {
  return call.instance.jobs.run(call.env,
                                [compiler = call.registry.take(id)]() mutable { compiler.reset(); });
}

}  // namespace

void exportCompilers(Napi::Object exports) {
  GPU_EXPORT(openNvrtc);
  GPU_EXPORT(compileCuda);
  GPU_EXPORT(findNvidiaCompiler);
  GPU_EXPORT(openNvidiaCompiler);
  GPU_EXPORT(compileOpenCl);
  GPU_EXPORT(closeNvidiaCompiler);
}

}  // namespace gpu
