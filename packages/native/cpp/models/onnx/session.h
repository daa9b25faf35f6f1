#pragma once

#include "models/onnx/onnx_runner.h"

namespace gpu::models::onnx {

// A session whose inputs and outputs all lie in one kind of memory.
class BoundSession {
 public:
  using Configure = std::function<void(SessionOptions*, RunOptions*)>;

  BoundSession(const Api& api, const Source& source, Owned<MemoryInfo*> memory, const Configure& configure);

  // As `Runner::run`, on the session's own stream.
  Outputs run(const Tensors& inputs, const Tensors& targets);

  const Session* raw() const { return session_.get(); }
  const Description& description() const { return description_; }

 private:
  Outputs runInto(const Tensors& inputs, const Tensors& targets);
  Owned<Value*> wrap(const Tensor& tensor) const;

  const Api& api;
  Owned<MemoryInfo*> memory_;
  Owned<RunOptions*> runOptions_;
  Owned<Session*> session_;
  Description description_;
};

// `name` is "Cpu" or "Cuda".
Owned<MemoryInfo*> memoryOf(const Api& api, const char* name, int ordinal);

}  // namespace gpu::models::onnx
