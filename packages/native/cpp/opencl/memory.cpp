#include "opencl/memory.h"

namespace gpu::opencl {
namespace {

struct OpenClMemory final : Memory {
  ContextRef context;
  Owned<RawQueue> queue;
  Owned<RawBuffer> buffer;
  Owned<void*> pointer;
};

std::shared_ptr<OpenClMemory> withPointer(ContextRef context, Owned<void*> pointer) {
  auto memory = std::make_shared<OpenClMemory>();
  memory->address = reinterpret_cast<Address>(pointer.get());
  memory->context = std::move(context);
  memory->pointer = std::move(pointer);
  return memory;
}

}  // namespace

std::shared_ptr<Memory> allocateSvm(ContextRef context, size_t bytes) {
  const RawContext raw = context->raw();
  void* start = api().clSVMAlloc(raw, kReadWrite, bytes, 0);
  if (!start) throw Error("OUT_OF_MEMORY", "The device is out of memory", "clSVMAlloc");
  return withPointer(context, Owned<void*>(start, [raw](void* owned) { api().clSVMFree(raw, owned); }));
}

// A buffer that stays mapped is how OpenCL gives out page-locked memory.
std::shared_ptr<Memory> allocateStaging(ContextRef context, size_t bytes) {
  auto queue = context->createQueue();
  auto buffer = own(GPU_CL_CREATE(clCreateBuffer, context->raw(), kReadWrite | kAllocateHost, bytes, nullptr),
                    api().clReleaseMemObject);
  void* start = GPU_CL_CREATE(clEnqueueMapBuffer, queue.get(), buffer.get(), true, kMapRead | kMapWrite, 0,
                              bytes, 0, nullptr, nullptr);
  const auto unmap = [queue = queue.get(), buffer = buffer.get()](void* owned) {
    api().clEnqueueUnmapMemObject(queue, buffer, owned, 0, nullptr, nullptr);
    api().clFinish(queue);
  };
  auto memory = withPointer(context, Owned<void*>(start, unmap));
  memory->queue = std::move(queue);
  memory->buffer = std::move(buffer);
  return memory;
}

}  // namespace gpu::opencl
