#include "cuda/event.h"
#include "cuda/memory.h"
#include "cuda/program.h"
#include "cuda/stream.h"
#include "runtime/driver_gate.h"

namespace gpu::cuda {
namespace {

int deviceAt(int ordinal) {
  int device = 0;
  GPU_CU(cuDeviceGet, &device, ordinal);
  return device;
}

size_t memoryOf(int device) {
  size_t bytes = 0;
  GPU_CU(cuDeviceTotalMem_v2, &bytes, device);
  return bytes;
}

int architectureOf(int device) {
  int major = 0, minor = 0;
  GPU_CU(cuDeviceGetAttribute, &major, kCapabilityMajor, device);
  GPU_CU(cuDeviceGetAttribute, &minor, kCapabilityMinor, device);
  return major * 10 + minor;
}

class CudaDevice final : public Device {
 public:
  CudaDevice(int device, bool useHostFunction)
      : context_(std::make_shared<Context>(device, useHostFunction)) {
    Context::Current current(*context_);
    builtins_ = std::make_shared<Builtins>(*context_);
    GPU_CU(cuDriverGetVersion, &traits.driverVersion);
    GPU_CU(cuCtxGetStreamPriorityRange, &traits.leastPriority, &traits.greatestPriority);
    traits.context = reinterpret_cast<Handle>(context_->raw());
    traits.wakeUp = useHostFunction ? "host-function" : "stream-callback";
    traits.architecture = architectureOf(device);
    traits.uuid.resize(16);
    GPU_CU(cuDeviceGetUuid_v2, traits.uuid.data(), device);
    traits.maxAllocationBytes = memoryOf(device);
    for (int axis = 0; axis < 3; ++axis) traits.maxBlock[axis] = context_->attribute(kMaxBlockX + axis);
    traits.maxBlockThreads = context_->attribute(kMaxBlockThreads);
    traits.maxSharedBytes = context_->attribute(kMaxSharedBytes);
    traits.computeUnits = context_->attribute(kMultiprocessors);
    // Enough for a full queue, so that a burst of launches does not also have to make them.
    for (int count = 0; count < 1024; ++count) {
      auto event = createEvent({});
      event->handle();
      spareEvents.put(std::move(event));
    }
  }

  std::unique_ptr<Stream> createStream(int priority, bool nonBlocking) override {
    Context::Current current(*context_);
    auto stream = makeStream(context_, builtins_, createRawStream(*context_, priority, nonBlocking));
    stream->info();  // It is remembered. Asked later, the driver could keep the JavaScript thread waiting.
    return stream;
  }

  std::unique_ptr<Stream> wrapStream(Handle handle, bool owning) override {
    Context::Current current(*context_);
    const auto raw = reinterpret_cast<RawStream>(handle);
    RawContext owner = nullptr;
    GPU_CU(cuStreamGetCtx, raw, &owner);
    if (owner != context_->raw()) throw Error("WRONG_DEVICE", "The stream belongs to another CUDA context");
    return makeStream(context_, builtins_, context_->own(raw, api().cuStreamDestroy_v2, owning));
  }

  std::shared_ptr<Event> createEvent(EventFlags flags) override {
    return std::make_shared<CudaEvent>(context_, (flags.timing ? 0 : kEventDisableTiming) |
                                                     (flags.blockingSync ? kEventBlockingSync : 0) |
                                                     (flags.interprocess ? kEventInterprocess : 0));
  }

  std::shared_ptr<Event> wrapEvent(Handle handle, bool owning) override {
    return std::make_shared<CudaEvent>(context_, reinterpret_cast<RawEvent>(handle), owning);
  }

  std::shared_ptr<Event> importEvent(const Bytes& bytes) override {
    Context::Current current(*context_);
    IpcHandle exported{};
    std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof exported), exported.bytes);
    RawEvent raw = nullptr;
    GPU_CU(cuIpcOpenEventHandle, &raw, exported);
    return std::make_shared<CudaEvent>(context_, raw, true);
  }

  std::shared_ptr<Memory> allocate(MemoryKind kind, size_t bytes) override {
    return kind == MemoryKind::Device ? allocateOnDevice(*context_, bytes)
                                      : allocatePageLocked(*context_, bytes);
  }

  bool isHostMemory(Address address, size_t bytes) override { return liesOnHost(*context_, address, bytes); }

  std::shared_ptr<Program> load(const Bytes& code, const std::string&,
                                const std::vector<std::string>& variables) override {
    return loadModule(*context_, code, variables);
  }

  Bytes runOnce(const Bytes& code, const LaunchRecord& record, size_t resultBytes) override {
    return runModuleOnce(*context_, code, record, resultBytes);
  }

  std::optional<size_t> freeMemory() override {
    Context::Current current(*context_);
    size_t free = 0, total = 0;
    GPU_CU(cuMemGetInfo_v2, &free, &total);
    return free;
  }

  void adoptThread() override { context_->adoptThread(); }

  void withContext(const std::function<void()>& fn) override {
    Context::Current current(*context_);
    fn();
  }

 private:
  ContextRef context_;
  std::shared_ptr<const Builtins> builtins_;
};

std::vector<DeviceInfo> list() {
  int count = 0, driverVersion = 0;
  GPU_CU(cuDriverGetVersion, &driverVersion);
  GPU_CU(cuDeviceGetCount, &count);
  std::vector<DeviceInfo> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    const int device = deviceAt(ordinal);
    char name[256] = {};
    GPU_CU(cuDeviceGetName, name, sizeof name - 1, device);
    devices.push_back({name, false, memoryOf(device), driverVersion, architectureOf(device)});
  }
  return devices;
}

std::shared_ptr<Device> open(uint32_t ordinal, bool forceHostFunction) {
  SlowCall loading;
  return std::make_shared<CudaDevice>(deviceAt(ordinal), forceHostFunction || !api().cuStreamAddCallback);
}

}  // namespace
}  // namespace gpu::cuda

const gpu::Backend gpu::kCudaBackend{cuda::list, cuda::open};
