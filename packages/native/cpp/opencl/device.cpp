#include "opencl/discovery.h"
#include "opencl/event.h"
#include "opencl/memory.h"
#include "opencl/program.h"
#include "opencl/stream.h"

namespace gpu::opencl {
namespace {

class OpenClDevice final : public Device {
 public:
  explicit OpenClDevice(RawDevice device) : context_(std::make_shared<Context>(device)) {
    const auto extensions = queryText(api().clGetDeviceInfo, device, kExtensions);
    traits.leastPriority = extensions.find("cl_khr_priority_hints") != std::string::npos;
    traits.greatestPriority = -traits.leastPriority;
    traits.context = reinterpret_cast<Handle>(context_->raw());
    traits.wakeUp = "event-callback";
    traits.maxAllocationBytes = context_->deviceInfo<uint64_t>(kMaxAllocation);
    GPU_CL(clGetDeviceInfo, device, kMaxItemSizes, sizeof traits.maxBlock, traits.maxBlock, nullptr);
    traits.maxBlockThreads = context_->deviceInfo<size_t>(kMaxGroupSize);
    traits.maxSharedBytes = context_->deviceInfo<uint64_t>(kLocalMemory);
    traits.computeUnits = context_->deviceInfo<uint32_t>(kComputeUnits);
    // NVIDIA's OpenCL has CUDA's queue of 1,021 entries, and blocks at the 341st launch.
    if (!(context_->deviceInfo<uint64_t>(kDeviceType) & kTypeCpu)) traits.entriesPerCommand = 3;
    // A kernel's first launch compiles on a driver thread, which crashes if the process exits under it.
    traits.drainsAtExit = true;
  }

  std::unique_ptr<Stream> createStream(int priority, bool nonBlocking) override {
    return makeStream(context_, context_->createQueue(priority), priority, nonBlocking);
  }

  std::unique_ptr<Stream> wrapStream(Handle handle, bool owning) override {
    const auto queue = reinterpret_cast<RawQueue>(handle);
    requireOwnContext(query<RawContext>(api().clGetCommandQueueInfo, queue, kQueueContext));
    const auto properties = query<uint64_t>(api().clGetCommandQueueInfo, queue, kQueueProperties);
    // An on-device queue is out of order too, but takes no commands from the host: it can only be inspected.
    if ((properties & kQueueOutOfOrder) && !(properties & kQueueOnDevice)) {
      throw unsupported("A stream is in order, but this OpenCL queue is not");
    }
    if (!owning) GPU_CL(clRetainCommandQueue, queue);
    return makeStream(context_, own(queue, api().clReleaseCommandQueue), 0, true);
  }

  std::shared_ptr<Event> createEvent(EventFlags flags) override {
    if (flags.interprocess) throw noInterprocessEvents();
    return std::make_shared<OpenClEvent>(context_);
  }

  std::shared_ptr<Event> wrapEvent(Handle handle, bool owning) override {
    const auto event = reinterpret_cast<RawEvent>(handle);
    requireOwnContext(query<RawContext>(api().clGetEventInfo, event, kEventContext));
    // A driver may keep a command to itself until its queue is flushed. A user event has no queue.
    const auto queue = query<RawQueue>(api().clGetEventInfo, event, kEventQueue);
    if (queue && query<Status>(api().clGetEventInfo, event, kEventStatus) > 0) GPU_CL(clFlush, queue);
    if (!owning) GPU_CL(clRetainEvent, event);
    return std::make_shared<OpenClEvent>(context_, own(event, api().clReleaseEvent));
  }

  std::shared_ptr<Event> importEvent(const Bytes&) override { throw noInterprocessEvents(); }

  std::shared_ptr<Memory> allocate(MemoryKind kind, size_t bytes) override {
    return kind == MemoryKind::Staging ? allocateStaging(context_, bytes) : allocateSvm(context_, bytes);
  }

  bool isHostMemory(Address, size_t) override { return false; }

  std::shared_ptr<Program> load(const Bytes& code, const std::string& options,
                                const std::vector<std::string>&) override {
    return buildProgram(context_, code, options);
  }

 private:
  void requireOwnContext(RawContext owner) const {
    if (owner != context_->raw()) throw Error("WRONG_DEVICE", "The handle belongs to another OpenCL context");
  }

  ContextRef context_;
};

std::vector<DeviceInfo> list() {
  const auto get = api().clGetDeviceInfo;
  std::vector<DeviceInfo> devices;
  for (RawDevice device : usableDevices()) {
    devices.push_back({queryText(get, device, kDeviceName),
                       (query<uint64_t>(get, device, kDeviceType) & kTypeCpu) != 0,
                       query<uint64_t>(get, device, kGlobalMemory)});
  }
  return devices;
}

std::shared_ptr<Device> open(uint32_t ordinal, bool) {
  return std::make_shared<OpenClDevice>(usableDevices().at(ordinal));
}

}  // namespace
}  // namespace gpu::opencl

const gpu::Backend gpu::kOpenClBackend{opencl::list, opencl::open};
