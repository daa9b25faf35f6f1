#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "models/cuda/arena.h"
#include "models/onnx/describe.h"
#include "models/onnx/session.h"

namespace gpu::models::onnx {
namespace {

// An OrtAllocator of version 17, followed by its own state.
struct ArenaAllocator {
  uint32_t version = 17;
  void* (*allocate)(ArenaAllocator*, size_t) = [](ArenaAllocator*, size_t bytes) {
    return allocateForRuntime(bytes);
  };
  void (*free)(ArenaAllocator*, void*) = [](ArenaAllocator*, void* block) { freeForRuntime(block); };
  const MemoryInfo* (*info)(const ArenaAllocator*) = [](const ArenaAllocator* self) -> const MemoryInfo* {
    return self->memory.get();
  };
  void* laterFunctions[8] = {};
  Owned<MemoryInfo*> memory;
};

// Only sessions that ask for the environment's allocators get it, so those of onnxruntime-node do not.
void registerArenas(const Api& api, int ordinal) {
  static std::mutex mutex;
  static auto* allocators = new std::map<std::pair<Environment*, int>, ArenaAllocator>;
  const std::lock_guard lock(mutex);
  ArenaAllocator& allocator = (*allocators)[{api.environment, ordinal}];
  if (allocator.memory.get()) return;
  allocator.memory = memoryOf(api, "Cuda", ordinal);
  GPU_ONNX(RegisterAllocator, api.environment, &allocator);
}

void appendProvider(const Api& api, SessionOptions* session, int ordinal, bool tf32, Handle stream) {
  const auto options = GPU_ONNX_MAKE(ReleaseCUDAProviderOptions, CreateCUDAProviderOptions);
  const std::string device = std::to_string(ordinal);
  // The default search for a convolution's algorithm times each on the device, for each new shape.
  const char* keys[] = {"device_id", "use_tf32", "cudnn_conv_algo_search"};
  const char* values[] = {device.c_str(), tf32 ? "1" : "0", "HEURISTIC"};
  GPU_ONNX(UpdateCUDAProviderOptions, options.get(), keys, values, std::size(keys));
  if (stream) {
    GPU_ONNX(UpdateCUDAProviderOptionsWithValue, options.get(), "user_compute_stream",
             reinterpret_cast<void*>(stream));
  }
  GPU_ONNX(SessionOptionsAppendExecutionProvider_CUDA_V2, session, options.get());
}

// A session keeps one stream for life. So it gets a stream of its own from us, and that and the stream of
// each run wait for each other on the device.
class CudaRunner final : public Runner {
 public:
  CudaRunner(const Api& api, const Source& source, Device& device, int ordinal)
      : device_(device),
        stream_(device.createStream(0, true)),
        handle_(stream_->info().handle),
        reached_(device.createEvent({})),
        session_(api, source, memoryOf(api, "Cuda", ordinal),
                 [&](SessionOptions* session, RunOptions* run) {
                   appendProvider(api, session, ordinal, source.tf32, handle_);
                   registerArenas(api, ordinal);
                   GPU_ONNX(AddSessionConfigEntry, session, "session.use_env_allocators", "1");
                   GPU_ONNX(AddSessionConfigEntry, session, "session.record_ep_graph_assignment_info", "1");
                   // The fused kernel reads outside its tables for indices that Gather allows.
                   GPU_ONNX(AddSessionConfigEntry, session, "optimization.disable_specified_optimizers",
                            "EmbedLayerNormFusion");
                   GPU_ONNX(AddRunConfigEntry, run, "disable_synchronize_execution_providers", "1");
                 }),
        onHost_(inputsOnHost(api, session_.raw()).value_or(std::vector<bool>())) {
    description = session_.description();
    description.hostOperators = hostOperatorsOf(api, session_.raw());
    releasesUploadsLast = true;
  }

  Outputs run(const Tensors& inputs, const Tensors& targets, Handle stream) override {
    // Binding an input that an operator needs on the host copies it at once, outside any stream.
    const auto mayBeOnHost = [this](const Tensor& input) {
      return input.port >= onHost_.size() || onHost_[input.port];
    };
    const bool readsOnHost = std::any_of(inputs.begin(), inputs.end(), mayBeOnHost);
    if (stream == handle_) {
      if (readsOnHost) throw unsupported("The model reads an input on the host");
      return session_.run(inputs, targets);
    }

    const auto caller = device_.wrapStream(stream, false);
    if (readsOnHost) caller->finish();
    order(*caller, *stream_);
    try {
      Outputs outputs = session_.run(inputs, targets);
      order(*stream_, *caller);
      return outputs;
    } catch (...) {
      forgetError();
      order(*stream_, *caller);  // What was enqueued must end before the run's buffers are let go.
      throw;
    }
  }

  Handle captureStream(size_t) override { return handle_; }

  void forgetError() override {
    const Owned<void*> provider(dlopen("libonnxruntime_providers_cuda.so", RTLD_LAZY | RTLD_NOLOAD),
                                [](void* handle) { return handle && dlclose(handle); });
    const auto getLastError = provider.get() ? dlsym(provider.get(), "cudaGetLastError") : nullptr;
    if (getLastError) reinterpret_cast<int (*)()>(getLastError)();
  }

 private:
  void order(Stream& first, Stream& second) {
    first.record(*reached_);
    second.wait(*reached_);
  }

  Device& device_;
  std::unique_ptr<Stream> stream_;
  Handle handle_;
  std::shared_ptr<Event> reached_;
  BoundSession session_;
  std::vector<bool> onHost_;
};

}  // namespace

void openCudaProvider(const Api& api) {
  appendProvider(api, GPU_ONNX_MAKE(ReleaseSessionOptions, CreateSessionOptions).get(), 0, false, 0);
}

std::unique_ptr<Runner> loadOnCuda(const Api& api, const Source& source, Device& device, int ordinal) {
  return std::make_unique<CudaRunner>(api, source, device, ordinal);
}

}  // namespace gpu::models::onnx
