#pragma once

// What a model runtime provides. Everything here is slow, and is called on the model's own thread.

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
  // Of an input: whether the caller wants what the model writes to it.
  bool isUpdated = false;

  void* data() const { return reinterpret_cast<void*>(address); }
};

using Tensors = std::vector<Tensor>;

// What one run gave, in row-major order. It must not outlive its runner.
struct Outputs {
  std::vector<Layout> layouts;
  std::vector<Address> addresses;
  // What keeps that memory.
  std::vector<std::shared_ptr<void>> owners;
};

template <class T>
std::shared_ptr<void> ownerOf(T owned) {
  return std::make_shared<T>(std::move(owned));
}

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
  // The type of each operator that runs on the host instead of CUDA, where the runtime tells.
  std::optional<std::vector<std::string>> hostOperators;
};

// A loaded model.
class Runner {
 public:
  virtual ~Runner() = default;

  // On CUDA this enqueues on `stream`, and on the host it computes. `targets` has memory that some outputs
  // will probably fit, which the runtime may write at once.
  virtual Outputs run(const Tensors& inputs, const Tensors& targets, Handle stream) = 0;

  // The rest concerns CUDA. A run on this stream can be captured as a graph, unless it is 0. Graphs that were
  // captured for different lanes share no memory of the runtime's.
  virtual Handle captureStream(size_t /*lane*/) { return 0; }
  // Clears the error that a failed capture has left in the CUDA runtime, where the next run would find it.
  virtual void forgetError() {}

  Description description;
  // How many runs may overlap on the device.
  size_t maxLanes = 1;
  // Whether a run ends with a host function that only frees the page-locked memory of its small uploads.
  bool releasesUploadsLast = false;
};

// A runtime's own failure, with its own words.
inline Error runtimeError(const std::string& runtime, const std::string& reason, const char* operation) {
  const auto says = [&](const char* words) { return reason.find(words) != std::string::npos; };
  const bool isMemory = says("out of memory") || says("can't allocate memory") || says("Failed to allocate");
  return Error(isMemory ? "OUT_OF_MEMORY" : "DRIVER", runtime + " failed: " + reason, operation);
}

}  // namespace gpu::models
