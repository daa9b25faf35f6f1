#include "pictures/nvjpeg_decoder.h"

#include <optional>
#include <utility>

#include "cuda/api.h"
#include "runtime/driver_gate.h"
#include "runtime/owned.h"

namespace gpu::pictures {
namespace {

// nvJPEG replaces its buffers whenever a call needs larger ones. That was seen to block other threads'
// launches for 30 ms, so it goes through these, which shut the gates.

int allocateOnDevice(void** pointer, size_t bytes) {
  SlowCall allocating;
  return cuda::api().cuMemAlloc_v2(reinterpret_cast<cuda::Pointer*>(pointer), std::max<size_t>(bytes, 1));
}

int allocatePinned(void** pointer, size_t bytes, unsigned flags) {
  SlowCall allocating;
  return cuda::api().cuMemHostAlloc(pointer, std::max<size_t>(bytes, 1), flags);
}

int freeNow(void* pointer, bool isPinned) {
  SlowCall freeing;
  return isPinned ? cuda::api().cuMemFreeHost(pointer)
                  : cuda::api().cuMemFree_v2(reinterpret_cast<cuda::Pointer>(pointer));
}

// That of the state whose call this thread is making.
thread_local Outgrown* outgrown = nullptr;

template <bool kIsPinned>
int release(void* pointer) {
  if (pointer && !outgrown) return freeNow(pointer, kIsPinned);
  if (pointer) outgrown->add(pointer, kIsPinned);
  return 0;
}

constexpr size_t kMaxOutgrownBytes = 512 << 20;

// Room to grow in, so that buffers are seldom replaced.
constexpr size_t kPadding = 16 << 20;

Error failure(const char* operation, Status status) {
  const char* code = status == kOutOfMemory ? "OUT_OF_MEMORY" : "UNSUPPORTED";
  return Error(code, std::string(operation) + " failed with status " + std::to_string(status), operation);
}

}  // namespace

void Outgrown::add(void* pointer, bool isPinned) {
  size_t bytes = 0;
  cuda::api().cuMemGetAddressRange_v2(nullptr, &bytes, reinterpret_cast<cuda::Pointer>(pointer));
  bytes_ += bytes;
  buffers_.emplace_back(pointer, isPinned);
}

void Outgrown::free(size_t unlessUnderBytes) {
  if (bytes_ < unlessUnderBytes) return;
  for (const auto& [pointer, isPinned] : std::exchange(buffers_, {})) freeNow(pointer, isPinned);
  bytes_ = 0;
}

JpegEngine::JpegEngine(const std::vector<std::string>& libraries, std::shared_ptr<Device> device,
                       bool isHardware)
    : api(libraries), device(std::move(device)), isHardware(isHardware) {
  static DeviceAllocator onDevice{allocateOnDevice, release<false>};
  static PinnedAllocator pinned{allocatePinned, release<true>};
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
  if (state_)
    engine_->device->withContext([this] {
      engine_->api.nvjpegJpegStateDestroy(state_);
      outgrown_.free();
    });
}

Status JpegState::decode(JpegBatch& batch, Handle stream, bool slow) {
  std::unique_lock turn(engine_->turn, std::defer_lock);
  if (engine_->isHardware) turn.lock();
  std::optional<SlowCall> gatesShut;
  if (slow) gatesShut.emplace();
  const Nvjpeg& api = engine_->api;
  const RawHandle handle = engine_->handle;
  const size_t count = batch.data.size();
  Status status = 0;
  engine_->device->withContext([&] {
    outgrown_.free(kMaxOutgrownBytes);
    const Owned<Outgrown*> collecting(outgrown = &outgrown_, [](Outgrown*) { outgrown = nullptr; });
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
  return status;
}

}  // namespace gpu::pictures
