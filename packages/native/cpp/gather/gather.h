#pragma once

#include <napi.h>

namespace gpu {

// The loader's part of the addon, which src/gather.ts describes.
void exportGather(Napi::Env env, Napi::Object exports);

}  // namespace gpu
