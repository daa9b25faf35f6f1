#pragma once

// The functions that src/pictures.ts describes.

#include <napi.h>

namespace gpu {

void exportPictures(Napi::Object exports);

namespace pictures {

void exportReading(Napi::Object exports);
void exportNvjpeg(Napi::Object exports);

}  // namespace pictures
}  // namespace gpu
