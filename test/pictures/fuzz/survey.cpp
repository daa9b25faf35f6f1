// libFuzzer's target for the JPEG scanner, which reads every upload. The step `fuzz` of .ci/run builds and
// runs it.
#include <cstdlib>

#include "pictures/jpeg.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto found = gpu::pictures::survey(data, size);
  if (found.kind != gpu::pictures::Kind::kPlain) return 0;
  // The decoder sizes its buffers and strides by these.
  const auto isWithin = [](int value, int most) { return value >= 1 && value <= most; };
  if (!isWithin(found.width, 65535) || !isWithin(found.height, 65535) || !isWithin(found.orientation, 8) ||
      !isWithin(found.across, 4) || !isWithin(found.down, 2)) {
    std::abort();
  }
  return 0;
}
