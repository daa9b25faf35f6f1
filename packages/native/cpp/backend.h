#pragma once

// What a back end provides. Policy (ordering, pooling, when to call) lives in TypeScript; these classes only
// speak to a driver. Every failure is a thrown gpu::Error.

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/registry.h"
#include "submission/queue_share.h"

namespace gpu {

using Address = uint64_t;
using Handle = uint64_t;
using Bytes = std::vector<uint8_t>;

inline Error unsupported(const std::string& reason) { return Error("UNSUPPORTED", reason); }

enum class MemoryKind : uint32_t { Device, Shared, Staging };

struct Memory : Resource {
  Address address = 0;
};

struct EventFlags {
  bool timing = false;
  bool blockingSync = false;
  bool interprocess = false;
};

struct Event : Resource {
  // True once the latest recording has been reached, or if there is none. Throws on a device fault.
  virtual bool done() = 0;
  virtual double millisecondsSince(Event& prior) = 0;
  virtual Handle handle() = 0;
  virtual Bytes exportIpc() = 0;
  // Lets go of whatever a finished recording holds, before the event waits in a pool.
  virtual void reset() {}
};

// The events that mark the ends of steps, while they are not in use.
class EventPool {
 public:
  std::shared_ptr<Event> take() {
    const std::lock_guard lock(mutex_);
    if (events_.empty()) return nullptr;
    auto event = std::move(events_.back());
    events_.pop_back();
    return event;
  }

  void put(std::shared_ptr<Event> event) {
    event->reset();
    const std::lock_guard lock(mutex_);
    events_.push_back(std::move(event));
  }

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<Event>> events_;
};

// One launch, as JavaScript writes it into a record. Only the kernel's own arguments are there.
struct LaunchRecord {
  static constexpr size_t kMaxArguments = 256;
  static constexpr size_t kMaxSlots = 512;

  Id kernel;
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t sharedBytes;
  uint64_t arguments[kMaxSlots];  // Each value starts a little-endian slot, and takes as many as it needs.
};

struct Kernel : Resource {
  // These stand for the size of an argument that is not passed by value. Each takes one slot.
  static constexpr int32_t kPointer = 0;
  static constexpr int32_t kLocal = -1;  // Its size on OpenCL, and its offset in shared memory on CUDA.

  explicit Kernel(std::vector<int32_t> argumentSizes) : sizes(std::move(argumentSizes)) {
    uint32_t slotCount = 0;
    for (int32_t size : sizes) {
      firstSlots.push_back(slotCount);
      slotCount += size > 8 ? (size + 7) / 8 : 1;
    }
  }

  std::vector<int32_t> sizes;
  std::vector<uint32_t> firstSlots;
};

// What a launch on CUDA may need besides its record. A Kernel is made for one mode.
struct LaunchMode {
  bool cooperative = false;
  std::vector<uint32_t> cluster;
};

// Drivers tell different things: CUDA the size, and OpenCL the rest.
struct ParameterInfo {
  size_t size = 0;
  std::string kind;
  std::string type;
  bool readOnly = false;
};

struct VariableInfo {
  std::string symbol;
  std::string name;
  Address address = 0;
  size_t bytes = 0;
};

// A copy of `height` rows of `width` bytes.
struct RowCopy {
  Address to;
  size_t toPitch;
  Address from;
  size_t fromPitch;
  size_t width;
  size_t height;
};

struct KernelInfo {
  std::string symbol;
  std::string declaration;
  std::vector<ParameterInfo> parameters;
  size_t maxBlockThreads = 0;
  size_t maxDynamicSharedBytes = 0;
  size_t requiredBlock[3] = {};
};

struct Program : Resource {
  virtual std::shared_ptr<Kernel> kernel(size_t index, std::vector<int32_t> sizes, LaunchMode mode) = 0;

  std::vector<KernelInfo> kernels;
  std::vector<VariableInfo> variables;
};

struct Graph : Resource {
  // Slow: makes a captured graph ready to launch.
  virtual void instantiate() = 0;
};

struct StreamInfo {
  Handle handle = 0;
  int priority = 0;
  bool nonBlocking = true;
  std::optional<uint32_t> queueSize;
};

// For a driver callback that takes a `new Wake` as its data.
using Wake = std::function<void()>;
inline void wakeAndDelete(void* wake) { (*std::unique_ptr<Wake>(static_cast<Wake*>(wake)))(); }

class Stream {
 public:
  virtual ~Stream() = default;

  virtual StreamInfo info() = 0;
  virtual bool idle() = 0;
  // Blocks; only for a thread that is going away.
  virtual void finish() noexcept = 0;

  virtual void launch(Kernel& kernel, LaunchRecord& launch) = 0;
  virtual void copy(Address to, Address from, size_t bytes, bool hostToHost) = 0;
  virtual void copy2D(const RowCopy& rows) = 0;
  // `to` and `bytes` are multiples of the pattern's size, a power of two up to 128.
  virtual void fill(Address to, size_t bytes, const Bytes& pattern) = 0;
  virtual void map(Address address, size_t bytes, bool writable) = 0;
  virtual void unmap(Address address) = 0;
  virtual void record(Event& event) = 0;
  virtual void wait(Event& event) = 0;
  // Calls `wake` once, on any thread, when the event has been reached. It may occupy this stream until then.
  virtual void notify(Event& event, Wake wake) = 0;

  struct Launch {
    Kernel* kernel;
    LaunchRecord* record;
  };
  static constexpr size_t kMaxGroup = 64;
  // Slow. Makes `launchGroup` worth calling, where the driver has a faster way to launch many kernels.
  virtual void prepareGroups() {}
  // Launches some of the first of these at once, or none, and returns how many.
  virtual size_t launchGroup(const std::vector<Launch>&) noexcept { return 0; }

  virtual void beginCapture() { throw noGraphs(); }
  virtual std::shared_ptr<Graph> endCapture() { throw noGraphs(); }
  virtual void launch(Graph&) { throw noGraphs(); }

 private:
  static Error noGraphs() { return unsupported("This driver has no graphs of its own"); }
};

struct DeviceInfo {
  std::string name;
  bool isCpu = false;
  size_t memoryBytes = 0;
  int driverVersion = 0;
  int architecture = 0;
};

struct DeviceTraits {
  Handle context = 0;
  std::string wakeUp;
  int driverVersion = 0;
  int architecture = 0;  // CUDA's compute capability, as in sm_90.
  Bytes uuid;
  int leastPriority = 0;
  int greatestPriority = 0;
  size_t maxAllocationBytes = 0;
  size_t maxBlock[3] = {};
  size_t maxBlockThreads = 0;
  size_t maxSharedBytes = 0;
  size_t computeUnits = 0;
  size_t entriesPerCommand = 1;
  bool drainsAtExit = false;
};

struct Device : Resource {
  // Slow now and then.
  virtual std::unique_ptr<Stream> createStream(int priority, bool nonBlocking) = 0;
  virtual std::unique_ptr<Stream> wrapStream(Handle handle, bool owning) = 0;
  // Never calls the driver: the event does, on first use.
  virtual std::shared_ptr<Event> createEvent(EventFlags flags) = 0;
  virtual std::shared_ptr<Event> wrapEvent(Handle handle, bool owning) = 0;
  virtual std::shared_ptr<Event> importEvent(const Bytes& bytes) = 0;

  // Slow, but for MemoryKind::Device.
  virtual std::shared_ptr<Memory> allocate(MemoryKind kind, size_t bytes) = 0;
  // Whether another library's memory lies on the host. Throws if the driver can tell that it is not there.
  virtual bool isHostMemory(Address address, size_t bytes) = 0;

  // Slow. OpenCL takes source and options, and CUDA a binary and the variables to look up.
  virtual std::shared_ptr<Program> load(const Bytes& code, const std::string& options,
                                        const std::vector<std::string>& variables) = 0;
  // Slow. Loads a binary, runs its only kernel, and returns the memory that its first argument was pointed
  // at.
  virtual Bytes runOnce(const Bytes&, const LaunchRecord&, size_t) { throw unsupported("This needs CUDA"); }
  // Slow. Empty if the driver cannot tell.
  virtual std::optional<size_t> freeMemory() { return std::nullopt; }

  // Calls `fn` with this device's context current.
  virtual void withContext(const std::function<void()>& fn) { fn(); }

  // Leaves this device's context current, on a thread that is the addon's own.
  virtual void adoptThread() {}

  DeviceTraits traits;
  EventPool spareEvents;
  std::optional<QueueShare> queueShare;
};

// Both are slow.
struct Backend {
  std::vector<DeviceInfo> (*list)();
  std::shared_ptr<Device> (*open)(uint32_t ordinal, bool forceHostFunction);
};

extern const Backend kCudaBackend;
extern const Backend kOpenClBackend;

}  // namespace gpu
