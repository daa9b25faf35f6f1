#pragma once

#include "models/onnx/api.h"
#include "models/runner.h"

namespace gpu::models::onnx {

Layout layoutOf(const Api& api, const TensorInfo* info);

// The session's inputs and outputs. One that is not a tensor, such as a sequence or a map, has the type 0.
Description describe(const Api& api, const Session* session);

}  // namespace gpu::models::onnx
