#pragma once

// The part of nvJPEG that is used, declared here so that building needs no toolkit. nvjpeg_api.cpp compares
// it with nvjpeg.h.

#include <cstdint>
#include <string>
#include <vector>

namespace gpu::pictures {

using Status = int;
using RawHandle = struct OpaqueJpegHandle*;
using RawState = struct OpaqueJpegState*;

struct Image {
  uint8_t* channel[4];
  size_t pitch[4];
};
struct DeviceAllocator {
  int (*allocate)(void**, size_t);
  int (*free)(void*);
};
struct PinnedAllocator {
  int (*allocate)(void**, size_t, unsigned);
  int (*free)(void*);
};

// clang-format off
#define GPU_NVJPEG_CONSTANTS(X) \
  X(kOutOfMemory, NVJPEG_STATUS_ALLOCATOR_FAILURE, 5) \
  X(kHybrid, NVJPEG_BACKEND_GPU_HYBRID, 2) \
  X(kHardware, NVJPEG_BACKEND_HARDWARE, 3) \
  X(kInterleavedRgb, NVJPEG_OUTPUT_RGBI, 5) \
  X(kInterpolateColour, NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION, 32)

#define GPU_NVJPEG_ENTRIES(X) \
  X(nvjpegGetProperty, int, int*) \
  X(nvjpegCreateEx, int, DeviceAllocator*, PinnedAllocator*, unsigned, RawHandle*) \
  X(nvjpegDestroy, RawHandle) \
  X(nvjpegSetDeviceMemoryPadding, size_t, RawHandle) \
  X(nvjpegJpegStateCreate, RawHandle, RawState*) \
  X(nvjpegJpegStateDestroy, RawState) \
  X(nvjpegDecodeBatchedInitialize, RawHandle, RawState, int, int, int) \
  X(nvjpegDecodeBatched, RawHandle, RawState, const uint8_t* const*, const size_t*, Image*, void*)
// clang-format on

#define X(name, official, value) constexpr int name = value;
GPU_NVJPEG_CONSTANTS(X)
#undef X

struct Nvjpeg {
  // Opens the first of these files that loads, or throws UNSUPPORTED.
  explicit Nvjpeg(const std::vector<std::string>& candidates);

#define X(name, ...) Status (*name)(__VA_ARGS__);
  GPU_NVJPEG_ENTRIES(X)
#undef X

  std::string path;
  std::string version;
};

}  // namespace gpu::pictures
