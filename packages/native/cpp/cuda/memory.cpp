#include "cuda/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include "runtime/driver_gate.h"

namespace gpu::cuda {
namespace {

struct DeviceMemory final : Memory {
  Owned<Pointer> pointer;
};

struct HostMemory final : Memory {
  Owned<void*> pages;
  Owned<void*> locked;
};

Owned<void*> touchedPages(size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw Error("OUT_OF_MEMORY", "The host is out of memory", "mmap");
  Owned<void*> pages(start, [bytes](void* address) { munmap(address, bytes); });
  madvise(start, bytes, MADV_HUGEPAGE);
  madvise(start, bytes, MADV_DONTFORK);  // Or spawning a child process would copy every locked page.
  const auto pageSize = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  for (size_t offset = 0; offset < bytes; offset += pageSize) static_cast<volatile char*>(start)[offset] = 0;
  return pages;
}

}  // namespace

std::shared_ptr<Memory> allocateOnDevice(Context& context, size_t bytes) {
  Context::Current current(context);
  auto memory = std::make_shared<DeviceMemory>();
  GPU_CU(cuMemAlloc_v2, &memory->address, bytes);
  memory->pointer = context.own(memory->address, api().cuMemFree_v2);
  return memory;
}

std::shared_ptr<Memory> allocatePageLocked(Context& context, size_t bytes) {
  Context::Current current(context);
  auto memory = std::make_shared<HostMemory>();
  if (context.attribute(kRegisteredKeepsAddress)) {
    // Locking pages that are already there holds the driver for a tenth of the time that cuMemHostAlloc does.
    memory->pages = touchedPages(bytes);
    SlowCall locking;
    GPU_CU(cuMemHostRegister_v2, memory->pages.get(), bytes, kRegisterPortable | kRegisterMapped);
    memory->locked = context.own(memory->pages.get(), api().cuMemHostUnregister);
  } else {
    SlowCall locking;
    void* start = nullptr;
    GPU_CU(cuMemHostAlloc, &start, bytes, kHostAllocPortable | kHostAllocMapped);
    memory->locked = context.own(start, api().cuMemFreeHost);
  }
  memory->address = reinterpret_cast<Address>(memory->locked.get());
  return memory;
}

bool liesOnHost(Context& context, Address address, size_t bytes) {
  Context::Current current(context);
  unsigned type = 0;
  const Result result = api().cuPointerGetAttribute(&type, kPointerMemoryType, address);
  if (result == kInvalidValue) {
    throw Error("DRIVER", "The pointer is not in any CUDA allocation", "wrapBuffer", errorName(result));
  }
  check(result, "cuPointerGetAttribute");
  Pointer start = 0;
  size_t size = 0;
  const bool hasRange = api().cuPointerGetAttribute(&start, kPointerRangeStart, address) == kSuccess &&
                        api().cuPointerGetAttribute(&size, kPointerRangeSize, address) == kSuccess;
  if (hasRange && address + bytes > start + size) {
    throw Error("DRIVER", "The shape reaches past the end of the pointer's allocation", "wrapBuffer");
  }
  return type == kMemoryTypeHost;
}

}  // namespace gpu::cuda
