#pragma once

// What a model runtime provides. The checks and the choice of runtime live in TypeScript. Everything here is
// slow, and is called on the model's own thread.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backend.h"

namespace gpu::models {

using Shape = std::vector<int64_t>;

// An element type, in the runtime's own numbering, and a shape.
struct Layout {
  int32_t type = 0;
  Shape shape;

  bool operator==(const Layout& other) const { return type == other.type && shape == other.shape; }
};

// Row-major memory that the caller keeps until the work on it has ended.
struct Tensor {
  Layout layout;
  Address address = 0;
  size_t bytes = 0;
  // The strides that the model was compiled for, if they are not row-major.
  Shape modelStrides;
  // Its place among the description's inputs, or outputs.
  size_t port = 0;

  void* data() const { return reinterpret_cast<void*>(address); }
};

using Tensors = std::vector<Tensor>;

// What one run gave, in the runtime's own memory. It must not outlive its runner.
class Outputs {
 public:
  virtual ~Outputs() = default;

  // Copies each output to a target of its layout, in the order of the run's stream.
  virtual void copyTo(const Tensors& targets) = 0;

  std::vector<Layout> layouts;
};

// An input or output as a runtime describes it. A free axis has the size -1, and may have a name.
struct Port {
  std::string name;
  int32_t type = 0;
  std::optional<Shape> shape;
  std::vector<std::string> axisNames;
  // Whether the model has a value for this input, so that a run may leave it out.
  bool isOptional = false;
};

struct Description {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  // PyTorch's JSON for how the arguments and the results are nested.
  std::string inputTree;
  std::string outputTree;
};

// A loaded model.
class Runner {
 public:
  virtual ~Runner() = default;

  // On CUDA this enqueues on `stream`, and on the host it computes. `expected` is empty, or has the targets
  // that the outputs will probably fit, which the runtime may write at once.
  virtual std::unique_ptr<Outputs> run(const Tensors& inputs, const Tensors& expected, Handle stream) = 0;

  Description description;
};

// A runtime's own failure, with its own words.
inline Error runtimeError(const std::string& runtime, const std::string& reason, const char* operation) {
  const auto says = [&](const char* words) { return reason.find(words) != std::string::npos; };
  const bool isMemory = says("out of memory") || says("can't allocate memory") || says("Failed to allocate");
  return Error(isMemory ? "OUT_OF_MEMORY" : "DRIVER", runtime + " failed: " + reason, operation);
}

}  // namespace gpu::models
