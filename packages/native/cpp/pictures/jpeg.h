#pragma once

#include <cstddef>
#include <cstdint>

namespace gpu::pictures {

// As `JpegKind` in src/pictures.ts.
enum class Kind : int32_t { kOther, kPlain, kCutShort, kDamaged };

// What a file's bytes say about it, without decoding. The numbers are only for a plain JPEG: a baseline one
// in grey or YCbCr, which nvJPEG decodes as libjpeg does.
struct Survey {
  Kind kind = Kind::kOther;
  int32_t width = 0;
  int32_t height = 0;
  // EXIF's number, from 1 to 8.
  int32_t orientation = 1;
  // Pixels across and down that share one sample of colour.
  int32_t across = 1;
  int32_t down = 1;
};

Survey survey(const uint8_t* data, size_t size);

}  // namespace gpu::pictures
