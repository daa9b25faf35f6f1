#include "opencl/stream.h"

#include <array>

#include "opencl/event.h"
#include "opencl/program.h"

namespace gpu::opencl {
namespace {

void* pointer(Address address) { return reinterpret_cast<void*>(address); }

// The work-items of each axis's last block, or 0 if that is whole. See compile/partial-blocks.ts.
std::array<size_t, 3> remaindersOf(const LaunchRecord& record) {
  std::array<size_t, 3> rests{};
  uint32_t word = record.sharedBytes & 1 ? record.sharedBytes >> 1 : 0;
  for (int axis = 0; word != 0 && axis < 3; ++axis) {
    uint32_t limit = 1;
    while (limit < record.block[axis]) limit *= 2;
    rests[axis] = word % limit;
    word /= limit;
  }
  return rests;
}

class OpenClStream final : public Stream {
 public:
  OpenClStream(ContextRef context, Owned<RawQueue> queue, int priority, bool nonBlocking)
      : context_(std::move(context)),
        queue_(std::move(queue)),
        priority_(priority),
        nonBlocking_(nonBlocking) {}

  StreamInfo info() override {
    StreamInfo info{reinterpret_cast<Handle>(raw()), priority_, nonBlocking_, std::nullopt};
    if (query<uint64_t>(api().clGetCommandQueueInfo, raw(), kQueueProperties) & kQueueOnDevice) {
      info.queueSize = query<uint32_t>(api().clGetCommandQueueInfo, raw(), kQueueSize);
    }
    return info;
  }

  // OpenCL has no such query, so only the library's own commands count.
  bool idle() override { return true; }

  void finish() noexcept override { api().clFinish(raw()); }

  void launch(Kernel& kernel, LaunchRecord& record) override {
    const std::lock_guard lock(*static_cast<OpenClKernel&>(kernel).binding);
    const RawKernel bound = static_cast<OpenClKernel&>(kernel).bind(record);
    const auto rests = remaindersOf(record);
    // Each bit of `part` chooses, for one axis, between its whole blocks and its remainder. A remainder runs
    // in blocks of one, since PoCL would compile the kernel again for each other size.
    const unsigned parts = record.sharedBytes & 1 ? 8 : 1;
    for (unsigned part = 0; part < parts; ++part) {
      size_t offset[3], global[3], local[3];
      for (int axis = 0; axis < 3; ++axis) {
        const size_t rest = rests[axis],
                     whole = size_t{record.block[axis]} * (record.grid[axis] - (rest > 0));
        const bool isRest = part >> axis & 1;
        offset[axis] = isRest ? 2 * whole + 1 : 2 * rest;
        global[axis] = isRest ? rest : whole;
        local[axis] = isRest ? 1 : record.block[axis];
      }
      if (global[0] == 0 || global[1] == 0 || global[2] == 0) continue;
      enqueue("clEnqueueNDRangeKernel", api().clEnqueueNDRangeKernel, bound, 3, offset, global, local);
    }
  }

  void copy(Address to, Address from, size_t bytes, bool) override {
    enqueue("clEnqueueSVMMemcpy", api().clEnqueueSVMMemcpy, false, pointer(to), pointer(from), bytes);
  }

  // Shared virtual memory has no such copy, so this takes a kernel, or buffer objects laid over it.
  void copy2D(const RowCopy& rows) override {
    if (context_->rowCopier) {
      return context_->rowCopier->copy(rows, [&](RawKernel kernel, size_t threads) {
        enqueue("clEnqueueNDRangeKernel", api().clEnqueueNDRangeKernel, kernel, 1, nullptr, &threads,
                nullptr);
      });
    }
    const auto over = [&](Address address, size_t pitch) {
      return own(GPU_CL_CREATE(clCreateBuffer, context_->raw(), kReadWrite | kUseHost,
                               (rows.height - 1) * pitch + rows.width, pointer(address)),
                 api().clReleaseMemObject);
    };
    const size_t origin[3] = {}, region[3] = {rows.width, rows.height, 1};
    enqueue("clEnqueueCopyBufferRect", api().clEnqueueCopyBufferRect, over(rows.from, rows.fromPitch).get(),
            over(rows.to, rows.toPitch).get(), origin, origin, region, rows.fromPitch, 0, rows.toPitch, 0);
  }

  void fill(Address to, size_t bytes, const Bytes& pattern) override {
    enqueue("clEnqueueSVMMemFill", api().clEnqueueSVMMemFill, pointer(to), pattern.data(), pattern.size(),
            bytes);
  }

  void map(Address address, size_t bytes, bool writable) override {
    const uint64_t flags = writable ? kMapRead | kMapWrite : kMapRead;
    enqueue("clEnqueueSVMMap", api().clEnqueueSVMMap, false, flags, pointer(address), bytes);
  }

  void unmap(Address address) override {
    enqueue("clEnqueueSVMUnmap", api().clEnqueueSVMUnmap, pointer(address));
  }

  // Right after a command, that command's own event saves a marker. Flushing here covers every later
  // poll, callback and wait from another queue, since those all go through a recorded event.
  void record(Event& event) override {
    try {
      if (!latest_.get()) enqueue("clEnqueueMarkerWithWaitList", api().clEnqueueMarkerWithWaitList);
      OpenClEvent::of(event).assign(std::move(latest_));
      GPU_CL(clFlush, raw());
    } catch (Error& error) {
      error.code =
          "DEVICE_FAULT";  // OpenCL has no code for a fault, but a queue that takes no marker is lost.
      throw;
    }
  }

  void wait(Event& event) override {
    if (event.done()) return;
    const RawEvent awaited = OpenClEvent::of(event).raw();
    latest_ = {};
    GPU_CL(clEnqueueBarrierWithWaitList, raw(), 1, &awaited, nullptr);
  }

  void notify(Event& event, Wake wake) override {
    auto owned = std::make_unique<Wake>(std::move(wake));
    const auto callback = [](RawEvent, Status, void* data) { wakeAndDelete(data); };
    GPU_CL(clSetEventCallback, OpenClEvent::of(event).raw(), kComplete, callback, owned.get());
    owned.release();
  }

 private:
  RawQueue raw() const { return queue_.get(); }

  template <class Enqueue, class... Args>
  void enqueue(const char* operation, Enqueue function, Args... arguments) {
    RawEvent event = nullptr;
    check(function(raw(), arguments..., 0, nullptr, &event), operation);
    latest_ = own(event, api().clReleaseEvent);
  }

  ContextRef context_;
  Owned<RawQueue> queue_;
  Owned<RawEvent> latest_;
  int priority_;
  bool nonBlocking_;
};

}  // namespace

std::unique_ptr<Stream> makeStream(ContextRef context, Owned<RawQueue> queue, int priority,
                                   bool nonBlocking) {
  return std::make_unique<OpenClStream>(std::move(context), std::move(queue), priority, nonBlocking);
}

}  // namespace gpu::opencl
