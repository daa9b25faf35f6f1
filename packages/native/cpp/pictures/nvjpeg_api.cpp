#include "pictures/nvjpeg_api.h"

#include "runtime/abi.h"
#include "runtime/library.h"

#if __has_include(<nvjpeg.h>) && __has_include(<crt/host_defines.h>)
#include <nvjpeg.h>
#if NVJPEG_VER_MAJOR >= 12

#define X(name, official, value) static_assert(gpu::pictures::name == (official), #official);
GPU_NVJPEG_CONSTANTS(X)
#undef X
#define X(name, ...) GPU_CHECK_ENTRY(gpu::pictures::Nvjpeg, name)
GPU_NVJPEG_ENTRIES(X)
#undef X
static_assert(sizeof(gpu::pictures::Image) == sizeof(nvjpegImage_t));

#endif
#endif

namespace gpu::pictures {

Nvjpeg::Nvjpeg(const std::vector<std::string>& candidates) {
  const Library library(candidates, "UNSUPPORTED");
#define X(name, ...) library.require(name, #name);
  GPU_NVJPEG_ENTRIES(X)
#undef X
  path = library.path();
  int major = 0;
  int minor = 0;
  nvjpegGetProperty(0, &major);
  nvjpegGetProperty(1, &minor);
  version = std::to_string(major) + "." + std::to_string(minor);
}

}  // namespace gpu::pictures
