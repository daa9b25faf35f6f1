#include "bindings/bind.h"
#include "runtime/owned.h"

namespace gpu {
namespace {

// The memory that an ArrayBuffer points at.
struct Exposure final : Resource {
  std::weak_ptr<Memory> memory;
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

void clearNow(const Call&, Timeline& timeline, const std::vector<Address>& addresses,
              const std::vector<size_t>& sizes) {
  const Owned<Stream*> stream(&timeline.stream(), [](Stream* used) { used->finish(); });
  for (size_t i = 0; i < addresses.size(); ++i) stream.get()->fill(addresses[i], sizes.at(i), {0});
}

// Filed under no device, since the buffer may outlast the close of its own.
Napi::Value expose(const Call& call, Id memory, Address address, size_t bytes, double token) {
  auto exposure = std::make_shared<Exposure>();
  exposure->memory = call.registry.share<Memory>(memory);
  exposure->start = address;
  exposure->bytes = bytes;
  const auto finalize = [wake = call.instance.waker(token)](Napi::Env, void*) { wake(); };
  const auto buffer = Napi::ArrayBuffer::New(call.env, reinterpret_cast<void*>(address), bytes, finalize);
  return Fields(call.env)("buffer", buffer)("id", call.registry.add(exposure));
}

bool revoke(const Call& call, Id id, Napi::ArrayBuffer buffer) {
  if (!buffer.IsUndefined()) {
    if (buffer.IsDetached()) return false;
    buffer.Detach();
  }
  call.registry.take(id);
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
    if (reinterpret_cast<Address>(address) - exposure.start < exposure.bytes) found = exposure.memory.lock();
  });
  return found;
}

void exportMemory(Napi::Object exports) {
  GPU_EXPORT(allocate);
  GPU_EXPORT(allocateAsync);
  GPU_EXPORT(isHostMemory);
  GPU_EXPORT(clearNow);
  GPU_EXPORT(expose);
  GPU_EXPORT(revoke);
  GPU_EXPORT(retainMemory);
  GPU_EXPORT(releaseMemory);
}

}  // namespace gpu
