#include "gather/page_lock.h"

#include "cuda/context.h"
#include "runtime/driver_gate.h"

namespace gpu::gather {
namespace {

struct LockedPages final : Resource {
  std::shared_ptr<const Region> region;
  Owned<void*> lock;
};

// The driver would fault the pages in itself, but would hold its lock while it waited for the disk.
void touch(const Region& region, size_t end, Region::Pages pages) {
  region.read(end, [&] {
    for (size_t at = 0; at < pages.bytes; at += pageSize()) {
      static_cast<void>(static_cast<const volatile uint8_t*>(pages.start)[at]);
    }
  });
}

}  // namespace

std::shared_ptr<Resource> lockForCuda(int ordinal, std::shared_ptr<const Region> region, size_t offset,
                                      size_t count) {
  using namespace cuda;
  int device = 0;
  GPU_CU(cuDeviceGet, &device, ordinal);
  const auto context = std::make_shared<Context>(device, false);
  if (!context->attribute(kReadOnlyRegisterSupported) || !context->attribute(kRegisteredKeepsAddress)) {
    throw Error("UNSUPPORTED", "The driver cannot page-lock read-only memory at its own address");
  }
  const Region::Pages pages = region->pages(offset, count);
  touch(*region, offset + count, pages);

  Context::Current current(*context);
  SlowCall locking;
  auto locked = std::make_shared<LockedPages>();
  locked->region = std::move(region);
  GPU_CU(cuMemHostRegister_v2, pages.start, pages.bytes,
         kRegisterPortable | kRegisterMapped | kRegisterReadOnly);
  locked->lock = context->own<void*>(pages.start, api().cuMemHostUnregister);
  Pointer address = 0;
  GPU_CU(cuMemHostGetDevicePointer_v2, &address, pages.start, 0);
  if (address != reinterpret_cast<Pointer>(pages.start)) {
    throw Error("UNSUPPORTED", "The driver gave the page-locked memory another address");
  }
  return locked;
}

}  // namespace gpu::gather
