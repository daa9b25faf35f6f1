#pragma once

#include <cstddef>
#include <cstdint>

namespace gpu::pictures {

// `Axis` in src/pictures.ts.
struct Axis {
  int32_t first;
  int32_t count;
  float origin;
  float step;
  int32_t begin;
  int32_t end;
};

// Rows of pixels whose first three bytes are red, green and blue.
struct Pixels {
  const uint8_t* data;
  size_t width;
  size_t height;
  size_t channels;
};

// `PictureForm` in src/pictures.ts.
struct Form {
  size_t width;
  size_t height;
  size_t channels;
  bool isPlanar;
  bool isCubic;
  int32_t background;
  const uint8_t* levels;
  size_t valueBytes;
};

// Does on the host what the kernel in the pictures package's resize-kernel.ts does on a device.
void resample(const Pixels& source, Axis x, Axis y, const Form& form, uint8_t* target);

}  // namespace gpu::pictures
