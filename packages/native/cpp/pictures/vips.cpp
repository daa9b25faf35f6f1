#include "pictures/vips.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "runtime/library.h"
#include "runtime/owned.h"

namespace gpu::pictures {
namespace {

constexpr int kSequentialAccess = 1;
constexpr int kFailOnWarning = 3;
constexpr int kStripRows = 64;

#define GPU_VIPS_ENTRIES(X)                                          \
  X(int, vips_jpegload_buffer, const void*, size_t, void**, ...)     \
  X(void*, vips_region_new, void*)                                   \
  X(uint8_t*, vips_region_fetch, void*, int, int, int, int, size_t*) \
  X(void, vips_error_clear, void)                                    \
  X(void, g_object_unref, void*)                                     \
  X(void, g_free, void*)

struct Vips {
#define X(result, name, ...) result (*name)(__VA_ARGS__);
  GPU_VIPS_ENTRIES(X)
#undef X
};

// There is none if sharp runs as WebAssembly.
std::optional<Vips> findVips() {
  std::vector<std::string> loaded;
  const auto note = [](dl_phdr_info* library, size_t, void* found) {
    if (std::strstr(library->dlpi_name, "/libvips-cpp.so")) {
      static_cast<std::vector<std::string>*>(found)->push_back(library->dlpi_name);
    }
    return 0;
  };
  dl_iterate_phdr(note, &loaded);
  if (loaded.empty()) return std::nullopt;
  const Library library(loaded, "UNSUPPORTED");
  Vips vips;
#define X(result, name, ...)      \
  library.find(vips.name, #name); \
  if (!vips.name) return std::nullopt;
  GPU_VIPS_ENTRIES(X)
#undef X
  return vips;
}

bool decode(const Vips& vips, const uint8_t* jpeg, size_t size, int width, int height, uint8_t* pixels) {
  void* loaded = nullptr;
  if (vips.vips_jpegload_buffer(jpeg, size, &loaded, "access", kSequentialAccess, "fail_on", kFailOnWarning,
                                nullptr)) {
    return false;
  }
  const Owned<void*> image(loaded, vips.g_object_unref);
  const Owned<void*> region(vips.vips_region_new(loaded), vips.g_object_unref);
  for (int top = 0; top < height; top += kStripRows) {
    const int rows = std::min(kStripRows, height - top);
    size_t bytes = 0;
    const Owned<uint8_t*> strip(vips.vips_region_fetch(region.get(), 0, top, width, rows, &bytes),
                                vips.g_free);
    if (!strip.get() || bytes != size_t{3} * width * rows) return false;
    pixels = std::copy_n(strip.get(), bytes, pixels);
  }
  return true;
}

}  // namespace

bool decodeWithVips(const uint8_t* jpeg, size_t size, int width, int height, uint8_t* pixels) {
  static const std::optional<Vips> vips = findVips();
  if (!vips) return false;
  const bool isDecoded = decode(*vips, jpeg, size, width, height, pixels);
  if (!isDecoded) vips->vips_error_clear();
  return isDecoded;
}

}  // namespace gpu::pictures
