#include "pictures/nvjpeg_decoder.h"

#include <optional>

#include "cuda/api.h"
#include "runtime/driver_gate.h"

namespace gpu::pictures {
namespace {

// nvJPEG replaces its buffers whenever a call needs larger ones. That was seen to block other threads'
// launches for 30 ms, so it goes through these, which shut the gates.

int allocateOnDevice(void** pointer, size_t bytes) {
  SlowCall allocating;
  return cuda::api().cuMemAlloc_v2(reinterpret_cast<cuda::Pointer*>(pointer), std::max<size_t>(bytes, 1));
}

int freeOnDevice(void* pointer) {
  SlowCall freeing;
  return pointer ? cuda::api().cuMemFree_v2(reinterpret_cast<cuda::Pointer>(pointer)) : 0;
}

int allocatePinned(void** pointer, size_t bytes, unsigned flags) {
  SlowCall allocating;
  return cuda::api().cuMemHostAlloc(pointer, std::max<size_t>(bytes, 1), flags);
}

int freePinned(void* pointer) {
  SlowCall freeing;
  return pointer ? cuda::api().cuMemFreeHost(pointer) : 0;
}

// Room to grow in, so that buffers are seldom replaced.
constexpr size_t kPadding = 16 << 20;

Error failure(const char* operation, Status status) {
  const char* code = status == kOutOfMemory ? "OUT_OF_MEMORY" : "UNSUPPORTED";
  return Error(code, std::string(operation) + " failed with status " + std::to_string(status), operation);
}

}  // namespace

JpegEngine::JpegEngine(const std::vector<std::string>& libraries, std::shared_ptr<Device> device,
                       bool isHardware)
    : api(libraries), device(std::move(device)), isHardware(isHardware) {
  static DeviceAllocator onDevice{allocateOnDevice, freeOnDevice};
  static PinnedAllocator pinned{allocatePinned, freePinned};
  // Interpolating colour, as libjpeg does, is free on the hybrid back end but slows the hardware sixfold.
  const unsigned flags = isHardware ? 0 : kInterpolateColour;
  this->device->withContext([&] {
    SlowCall loadingKernels;
    const Status status =
        api.nvjpegCreateEx(isHardware ? kHardware : kHybrid, &onDevice, &pinned, flags, &handle);
    if (status != 0) throw failure("nvjpegCreateEx", status);
    api.nvjpegSetDeviceMemoryPadding(kPadding, handle);
  });
}

JpegEngine::~JpegEngine() {
  device->withContext([this] { api.nvjpegDestroy(handle); });
}

JpegState::~JpegState() {
  if (state_) engine_->device->withContext([this] { engine_->api.nvjpegJpegStateDestroy(state_); });
}

bool JpegState::decode(JpegBatch& batch, Handle stream, bool slow) {
  std::unique_lock turn(engine_->turn, std::defer_lock);
  if (engine_->isHardware) turn.lock();
  std::optional<SlowCall> gatesShut;
  if (slow) gatesShut.emplace();
  const Nvjpeg& api = engine_->api;
  const RawHandle handle = engine_->handle;
  const size_t count = batch.data.size();
  Status status = 0;
  engine_->device->withContext([&] {
    if (!state_) status = api.nvjpegJpegStateCreate(handle, &state_);
    if (status != 0) throw failure("nvjpegJpegStateCreate", status);
    if (count != preparedFor_)
      status = api.nvjpegDecodeBatchedInitialize(handle, state_, count, 1, kInterleavedRgb);
    if (status != 0) return;
    status = api.nvjpegDecodeBatched(handle, state_, batch.data.data(), batch.sizes.data(),
                                     batch.images.data(), reinterpret_cast<void*>(stream));
    // Its last pictures are still under way. A fault in them is reported by the command's event.
    if (engine_->isHardware) cuda::api().cuStreamSynchronize(reinterpret_cast<cuda::RawStream>(stream));
  });
  preparedFor_ = status == 0 ? count : 0;
  if (status == kOutOfMemory) throw failure("nvjpegDecodeBatched", status);
  return status == 0;
}

}  // namespace gpu::pictures
