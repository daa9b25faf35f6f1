#pragma once

#include "models/onnx/api.h"
#include "models/runner.h"

namespace gpu::models::onnx {

// What differs between running a session on the host and on CUDA.
class Provider {
 public:
  virtual ~Provider() = default;

  virtual void configure(SessionOptions*, RunOptions*) {}
  // Runs `work`, which uses the session or `copy`, in the order of `stream`.
  virtual void inOrder(Handle stream, const std::function<void()>& work) = 0;
  virtual void copy(const Tensor& to, const void* from) = 0;

  // Where the tensors are.
  Owned<MemoryInfo*> memory;
};

std::unique_ptr<Provider> hostProvider(const Api& api);
std::unique_ptr<Provider> cudaProvider(const Api& api, Device& device, int ordinal);

}  // namespace gpu::models::onnx
