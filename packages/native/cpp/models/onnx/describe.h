#pragma once

#include "models/onnx/api.h"
#include "models/runner.h"

namespace gpu::models::onnx {

Layout layoutOf(const Api& api, const TensorInfo* info);

// These two are empty if the runtime is too old to tell. The first needs a setting of the session.
std::optional<std::vector<std::string>> hostOperatorsOf(const Api& api, const Session* session);
// For each input that a run must give, whether an operator needs its data on the host.
std::optional<std::vector<bool>> inputsOnHost(const Api& api, const Session* session);

// The session's inputs and outputs. One that is not a tensor, such as a sequence or a map, has the type 0.
Description describe(const Api& api, const Session* session);

}  // namespace gpu::models::onnx
