// Calls a compiled model through libtorch's C++ class AOTIModelContainerRunner, which is the only way to get
// the proxy executor for operators that have no C function. The class is not a stable interface, but each
// symbol spells out its parameters' types, so a libtorch in which they differ is refused.

#include <cstddef>

#include "models/error_capture.h"
#include "models/torch/container.h"

namespace gpu::models::torch {
namespace {

#define RUNNER "_ZN5torch8inductor"
#define STRING "RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
constexpr char kCreateOnCpu[] = RUNNER "27AOTIModelContainerRunnerCpuC1E" STRING "mb";
constexpr char kCreateOnCuda[] = RUNNER "28AOTIModelContainerRunnerCudaC1E" STRING "mS9_S9_b";
constexpr char kDestroyOnCpu[] = RUNNER "27AOTIModelContainerRunnerCpuD1Ev";
constexpr char kDestroyOnCuda[] = RUNNER "28AOTIModelContainerRunnerCudaD1Ev";
constexpr char kRun[] = RUNNER "24AOTIModelContainerRunner3runERKSt6vectorIN2at6TensorESaIS4_EEPv";
constexpr char kGetCallSpec[] = RUNNER "24AOTIModelContainerRunner13get_call_specB5cxx11Ev";
#undef STRING
#undef RUNNER

// An at::Tensor is one counted pointer, and a tensor handle is the address of an at::Tensor.
using TensorBits = void*;
TensorBits& bitsOf(const OwnedTensor& tensor) { return *reinterpret_cast<TensorBits*>(tensor.get()); }

template <class Function>
Function* lookUp(const char* symbol) {
  Function* entry = nullptr;
  api().library.find(entry, symbol);
  if (entry) return entry;
  throw unsupported(std::string("it has operators with no C function, and this libtorch lacks ") + symbol);
}

// The class reports failures as exceptions, after the compiled model has printed the reason.
template <class Call>
auto guarded(const char* operation, Call call) {
  try {
    return call();
  } catch (const std::exception& error) {
    throw runtimeError("PyTorch", ErrorCapture::take() + error.what(), operation);
  }
}

class DispatchingContainer final : public Container {
 public:
  DispatchingContainer(const Package& package, const std::string& device) {
    using Text = const std::string&;
    const bool onCpu = device == "cpu";
    const auto destroy = lookUp<void(void*)>(onCpu ? kDestroyOnCpu : kDestroyOnCuda);
    const auto getCallSpec = lookUp<std::vector<std::string>(void*)>(kGetCallSpec);
    if (onCpu) {
      const auto create = lookUp<void(void*, Text, size_t, bool)>(kCreateOnCpu);
      guarded("loadModel", [&] { create(storage_, package.library, 1, true); });
    } else {
      const auto create = lookUp<void(void*, Text, size_t, Text, Text, bool)>(kCreateOnCuda);
      guarded("loadModel", [&] { create(storage_, package.library, 1, device, package.folder, true); });
    }
    runner_ = Owned<void*>(storage_, destroy);
    const auto trees = guarded("loadModel", [&] { return getCallSpec(storage_); });
    inputTree = trees.at(0);
    outputTree = trees.at(1);
  }

  std::vector<OwnedTensor> run(const std::vector<OwnedTensor>& inputs, Handle stream) override {
    std::vector<TensorBits> borrowed;
    for (const auto& input : inputs) borrowed.push_back(bitsOf(input));
    const auto results =
        guarded("run", [&] { return run_(storage_, borrowed, reinterpret_cast<void*>(stream)); });

    std::vector<OwnedTensor> outputs;
    for (TensorBits result : results) {
      RawTensor empty = nullptr;
      GPU_TORCH(aoti_torch_new_uninitialized_tensor, &empty);
      auto output = own(empty);
      // An undefined tensor, which stands for None, is one shared object with no count to give up.
      const bool isNone = std::exchange(bitsOf(output), result) == result;
      outputs.push_back(isNone ? OwnedTensor() : std::move(output));
    }
    return outputs;
  }

 private:
  using Run = std::vector<TensorBits>(void*, const std::vector<TensorBits>&, void* stream);

  Run* run_ = lookUp<Run>(kRun);
  // The object is some twenty pointers.
  alignas(std::max_align_t) std::byte storage_[4096];
  Owned<void*> runner_;
};

}  // namespace

std::unique_ptr<Container> openDispatchingContainer(const Package& package, const std::string& device) {
  return std::make_unique<DispatchingContainer>(package, device);
}

}  // namespace gpu::models::torch
