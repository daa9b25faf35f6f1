#include "bindings/bind.h"
#include "runtime/thread_pool.h"

namespace gpu {
namespace {

// Keeps memory allocated for as long as an ArrayBuffer can reach it.
struct Exposure final : Resource {
  std::shared_ptr<Memory> memory;
  Address start = 0;
  size_t bytes = 0;
};

struct Keeper final : Resource {
  std::shared_ptr<Memory> memory;
};

Napi::Value describe(Napi::Env env, std::shared_ptr<Memory> memory, Id device) {
  return Fields(env)("address", memory->address)("id", Instance::of(env).registry.add(memory, device));
}

Napi::Value allocate(const Call& call, Id device, size_t bytes) {
  return describe(call.env, call.registry.get<Device>(device).allocate(MemoryKind::Device, bytes), device);
}

Napi::Value allocateAsync(const Call& call, Id id, MemoryKind kind, size_t bytes) {
  return call.instance.jobs.compute(
      call.env,
      [device = call.registry.share<Device>(id), kind, bytes] { return device->allocate(kind, bytes); },
      [id](Napi::Env env, auto memory) { return describe(env, std::move(memory), id); });
}

bool isHostMemory(const Call&, Device& device, Address address, size_t bytes) {
  return device.isHostMemory(address, bytes);
}

Napi::Value expose(const Call& call, Id memory, Address address, size_t bytes) {
  auto exposure = std::make_shared<Exposure>();
  exposure->memory = call.registry.share<Memory>(memory);
  exposure->start = address;
  exposure->bytes = bytes;
  const auto finalize = [exposure](Napi::Env, void*) mutable {
    // This may be the last owner, and freeing waits for the device.
    if (!exposure->memory || exposure.use_count() > 1 || exposure->memory.use_count() > 1) return;
    postToThreadPool([exposure = std::move(exposure)] {
      SlowCall freeing;
      exposure->memory.reset();
    });
  };
  const auto buffer = Napi::ArrayBuffer::New(call.env, reinterpret_cast<void*>(address), bytes, finalize);
  return Fields(call.env)("buffer", buffer)("id",
                                            call.registry.add(exposure, call.registry.deviceOf(memory)));
}

// A buffer that is already detached was transferred, and its successor still points at the memory. Then the
// finalizer, which runs when the successor is collected, is what lets the memory go.
bool revoke(const Call& call, Id id, Napi::ArrayBuffer buffer) {
  const auto exposure = call.registry.share<Exposure>(id);
  call.registry.take(id);
  if (buffer.IsUndefined() || buffer.IsDetached()) return false;
  buffer.Detach();
  exposure->memory.reset();
  return true;
}

// Filed under no device, so that it outlasts the close of its own.
Id retainMemory(const Call& call, Id memory) {
  auto keeper = std::make_shared<Keeper>();
  keeper->memory = call.registry.share<Memory>(memory);
  return call.registry.add(std::move(keeper));
}

void releaseMemory(const Call& call, Id id) {
  auto memory = std::move(call.registry.get<Keeper>(id).memory);
  call.registry.take(id);
  call.instance.jobs.run(call.env, [memory = std::move(memory)]() mutable {
    // Freeing waits for the device, but most often the pool still has the memory.
    std::optional<SlowCall> freeing;
    if (memory.use_count() == 1) freeing.emplace();
    memory.reset();
  });
}

}  // namespace

std::shared_ptr<Memory> exposedMemory(const Registry& registry, const void* address) {
  std::shared_ptr<Memory> found;
  registry.forEach<Exposure>([&](const Exposure& exposure) {
    if (reinterpret_cast<Address>(address) - exposure.start < exposure.bytes) found = exposure.memory;
  });
  return found;
}

void exportMemory(Napi::Object exports) {
  GPU_EXPORT(allocate);
  GPU_EXPORT(allocateAsync);
  GPU_EXPORT(isHostMemory);
  GPU_EXPORT(expose);
  GPU_EXPORT(revoke);
  GPU_EXPORT(retainMemory);
  GPU_EXPORT(releaseMemory);
}

}  // namespace gpu
