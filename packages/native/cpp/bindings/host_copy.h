#pragma once

#include <napi.h>

namespace gpu {

void exportHostCopy(Napi::Object exports);

}  // namespace gpu
