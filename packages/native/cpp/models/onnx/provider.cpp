#include "models/onnx/provider.h"

#include <cstring>

namespace gpu::models::onnx {
namespace {

constexpr int kDeviceAllocator = 0;
constexpr int kDefaultMemory = 0;

Owned<MemoryInfo*> memoryOf(const Api& api, const char* name, int ordinal) {
  return GPU_ONNX_MAKE(ReleaseMemoryInfo, CreateMemoryInfo, name, kDeviceAllocator, ordinal, kDefaultMemory);
}

class HostProvider final : public Provider {
 public:
  explicit HostProvider(const Api& api) { memory = memoryOf(api, "Cpu", 0); }

  void inOrder(Handle, const std::function<void()>& work) override { work(); }
  void copy(const Tensor& to, const void* from) override { std::memcpy(to.data(), from, to.bytes); }
};

// A session keeps one stream for life, and reuses its memory in that stream's order. So it gets a stream of
// its own from us, and the stream of each run waits for that one on the device.
class CudaProvider final : public Provider {
 public:
  CudaProvider(const Api& api, Device& device, int ordinal)
      : api(api),
        device_(device),
        ordinal_(ordinal),
        stream_(device.createStream(0, true)),
        reached_(device.createEvent({})) {
    memory = memoryOf(api, "Cuda", ordinal);
  }

  void configure(SessionOptions* session, RunOptions* run) override {
    try {
      const auto options = GPU_ONNX_MAKE(ReleaseCUDAProviderOptions, CreateCUDAProviderOptions);
      const std::string ordinal = std::to_string(ordinal_);
      const char* keys[] = {"device_id"};
      const char* values[] = {ordinal.c_str()};
      GPU_ONNX(UpdateCUDAProviderOptions, options.get(), keys, values, 1);
      GPU_ONNX(UpdateCUDAProviderOptionsWithValue, options.get(), "user_compute_stream",
               reinterpret_cast<void*>(stream_->info().handle));
      GPU_ONNX(SessionOptionsAppendExecutionProvider_CUDA_V2, session, options.get());
    } catch (const Error& error) {
      throw Error("UNSUPPORTED", error.what(), "provider");
    }
    GPU_ONNX(AddRunConfigEntry, run, "disable_synchronize_execution_providers", "1");
  }

  void inOrder(Handle stream, const std::function<void()>& work) override {
    const auto caller = device_.wrapStream(stream, false);
    // Binding an input that a CPU operator needs copies it at once, outside any stream, so it must be ready.
    caller->finish();
    try {
      work();
      stream_->record(*reached_);
      caller->wait(*reached_);
    } catch (...) {
      stream_->finish();  // What was enqueued must end before the run's buffers are let go.
      throw;
    }
  }

  void copy(const Tensor& to, const void* from) override {
    stream_->copy(to.address, reinterpret_cast<Address>(from), to.bytes, false);
  }

 private:
  const Api& api;
  Device& device_;
  int ordinal_;
  std::unique_ptr<Stream> stream_;
  std::shared_ptr<Event> reached_;
};

}  // namespace

std::unique_ptr<Provider> hostProvider(const Api& api) { return std::make_unique<HostProvider>(api); }

std::unique_ptr<Provider> cudaProvider(const Api& api, Device& device, int ordinal) {
  return std::make_unique<CudaProvider>(api, device, ordinal);
}

}  // namespace gpu::models::onnx
