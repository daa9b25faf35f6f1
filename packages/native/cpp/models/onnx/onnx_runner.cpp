#include "models/onnx/onnx_runner.h"

#include <sched.h>
#include <unistd.h>

#include "models/onnx/describe.h"

namespace gpu::models::onnx {
namespace {

// A session's errors reach the caller, so they need not be printed too.
constexpr int kLogFatalErrors = 4;

// With 0 the runtime pins a thread to each core of the machine, also to those that the process may not use.
int defaultThreads() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 0;
  return CPU_COUNT(&allowed) < sysconf(_SC_NPROCESSORS_CONF) ? CPU_COUNT(&allowed) : 0;
}

class OnnxOutputs final : public Outputs {
 public:
  OnnxOutputs(const Api& api, const Binding* binding, Provider& provider, Handle stream)
      : api(api), provider_(provider), stream_(stream) {
    Value** values = nullptr;
    size_t count = 0;
    GPU_ONNX(GetBoundOutputValues, binding, api.allocator, &values, &count);
    for (size_t i = 0; i < count; ++i) values_.emplace_back(values[i], api.ReleaseValue);
    GPU_ONNX(AllocatorFree, api.allocator, values);
    for (const auto& value : values_) {
      const auto info = GPU_ONNX_MAKE(ReleaseTensorTypeAndShapeInfo, GetTensorTypeAndShape, value.get());
      layouts.push_back(layoutOf(api, info.get()));
    }
  }

  void copyTo(const Tensors& targets) override {
    for (size_t i = 0; i < values_.size(); ++i) {
      void* data = nullptr;
      GPU_ONNX(GetTensorMutableData, values_[i].get(), &data);
      if (targets[i].bytes == 0 || data == targets[i].data()) continue;
      provider_.inOrder(stream_, [&] { provider_.copy(targets[i], data); });
    }
  }

 private:
  const Api& api;
  Provider& provider_;
  Handle stream_;
  std::vector<Owned<Value*>> values_;
};

class OnnxRunner final : public Runner {
 public:
  OnnxRunner(const Api& api, const std::string& path, std::unique_ptr<Provider> provider, int threads)
      : api(api),
        provider_(std::move(provider)),
        runOptions_(GPU_ONNX_MAKE(ReleaseRunOptions, CreateRunOptions)) {
    const auto options = GPU_ONNX_MAKE(ReleaseSessionOptions, CreateSessionOptions);
    GPU_ONNX(SetSessionLogSeverityLevel, options.get(), kLogFatalErrors);
    GPU_ONNX(SetIntraOpNumThreads, options.get(), threads > 0 ? threads : defaultThreads());
    // Otherwise its threads spin after each run, on the cores that the stream's next commands need.
    GPU_ONNX(AddSessionConfigEntry, options.get(), "session.force_spinning_stop", "1");
    provider_->configure(options.get(), runOptions_.get());
    session_ = GPU_ONNX_MAKE(ReleaseSession, CreateSession, api.environment, path.c_str(), options.get());
    description = describe(api, session_.get());
  }

  std::unique_ptr<Outputs> run(const Tensors& inputs, const Tensors& expected, Handle stream) override {
    if (!expected.empty()) {
      try {
        return runInto(inputs, expected, stream);
      } catch (const Error&) {
        // An output may have another shape this time. A model has no state, so the run can be repeated, and
        // any other failure then happens again.
      }
    }
    return runInto(inputs, {}, stream);
  }

 private:
  // Without targets, the runtime allocates the outputs.
  std::unique_ptr<Outputs> runInto(const Tensors& inputs, const Tensors& targets, Handle stream) {
    const auto binding = GPU_ONNX_MAKE(ReleaseIoBinding, CreateIoBinding, session_.get());
    provider_->inOrder(stream, [&] {
      for (const auto& input : inputs) {
        GPU_ONNX(BindInput, binding.get(), description.inputs.at(input.port).name.c_str(), wrap(input).get());
      }
      for (size_t i = 0; i < description.outputs.size(); ++i) {
        const char* name = description.outputs[i].name.c_str();
        if (targets.empty()) {
          GPU_ONNX(BindOutputToDevice, binding.get(), name, provider_->memory.get());
        } else {
          GPU_ONNX(BindOutput, binding.get(), name, wrap(targets[i]).get());
        }
      }
      GPU_ONNX(RunWithBinding, session_.get(), runOptions_.get(), binding.get());
    });
    return std::make_unique<OnnxOutputs>(api, binding.get(), *provider_, stream);
  }

  Owned<Value*> wrap(const Tensor& tensor) const {
    const auto& [type, shape] = tensor.layout;
    return GPU_ONNX_MAKE(ReleaseValue, CreateTensorWithDataAsOrtValue, provider_->memory.get(), tensor.data(),
                         tensor.bytes, shape.data(), shape.size(), type);
  }

  const Api& api;
  std::unique_ptr<Provider> provider_;
  Owned<RunOptions*> runOptions_;
  Owned<Session*> session_;
};

}  // namespace

std::unique_ptr<Runner> load(const Api& api, const std::string& path, std::unique_ptr<Provider> provider,
                             int threads) {
  return std::make_unique<OnnxRunner>(api, path, std::move(provider), threads);
}

}  // namespace gpu::models::onnx
