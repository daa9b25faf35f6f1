#pragma once

#include "models/onnx/provider.h"

namespace gpu::models::onnx {

// `threads` is how many one run may use on the host, or 0 for one for each core that is allowed.
std::unique_ptr<Runner> load(const Api& api, const std::string& path, std::unique_ptr<Provider> provider,
                             int threads);

}  // namespace gpu::models::onnx
