#pragma once

#include "bindings/bind.h"

namespace gpu {

// As NativeKernelInfo in src/programs.ts.
inline Napi::Array describeKernels(Napi::Env env, const std::vector<KernelInfo>& kernels) {
  return toArray(env, kernels, [env](const KernelInfo& kernel) {
    Fields fields(env);
    fields("symbol", kernel.symbol);
    fields("declaration", kernel.declaration);
    fields("maxBlockThreads", kernel.maxBlockThreads);
    fields("maxDynamicSharedBytes", kernel.maxDynamicSharedBytes);
    fields("requiredBlock", toArray(env, kernel.requiredBlock));
    fields("parameters", toArray(env, kernel.parameters, [env](const ParameterInfo& info) {
             return Fields(env)("size", info.size)("kind", info.kind)("type", info.type)("readOnly",
                                                                                         info.readOnly);
           }));
    return fields;
  });
}

}  // namespace gpu
