#pragma once

// Between the types of src/models.ts and those of the runners.

#include "bindings/bind.h"
#include "models/executor.h"
#include "models/onnx/onnx_runner.h"

namespace gpu::models {

Tensors toTensors(const std::vector<Napi::Object>& objects);
Rules toRules(Napi::Object object);
// The source refers to the object's arrays.
onnx::Source toSource(Napi::Object object);

Napi::Array toJs(Napi::Env env, const std::vector<Layout>& layouts);
Fields toJs(Napi::Env env, const Description& description);

}  // namespace gpu::models
