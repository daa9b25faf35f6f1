#pragma once

#include <napi.h>

namespace gpu {

void exportModels(Napi::Object exports);

}  // namespace gpu
