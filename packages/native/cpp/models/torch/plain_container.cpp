// Calls a compiled model through the C functions that it exports
// (torch/csrc/inductor/aoti_runtime/interface.h).

#include "models/torch/container.h"

namespace gpu::models::torch {
namespace {

using RawContainer = struct OpaqueContainer*;

Owned<void*> openLibrary(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) throw Error("UNSUPPORTED", dlerror(), "dlopen");
  return Owned<void*>(handle, dlclose);
}

// Tensor handles that the model may take over, which it shows by clearing them.
struct Handles : std::vector<RawTensor> {
  using vector::vector;
  ~Handles() {
    for (RawTensor tensor : *this) own(tensor);
  }
};

class PlainContainer final : public Container {
 public:
  PlainContainer(const Package& package, const std::string& device)
      : library_(openLibrary(package.library)), outputCount_(package.outputCount) {
    Status (*create)(RawContainer*, size_t instances, const char* device, const char* cubinFolder);
    Status (*destroy)(RawContainer);
    Status (*getCallSpec)(RawContainer, const char** inputs, const char** outputs);
    require(create, "AOTInductorModelContainerCreateWithDevice");
    require(destroy, "AOTInductorModelContainerDelete");
    require(getCallSpec, "AOTInductorModelContainerGetCallSpec");
    // AOTInductorModelContainerRun would first wait for the device to finish the run before.
    require(run_, "AOTInductorModelContainerRunSingleThreaded");

    RawContainer raw = nullptr;
    check(create(&raw, 1, device.c_str(), package.folder.c_str()), "loadModel");
    container_ = Owned<RawContainer>(raw, destroy);
    const char* inputs = nullptr;
    const char* outputs = nullptr;
    check(getCallSpec(raw, &inputs, &outputs), "loadModel");
    inputTree = inputs;
    outputTree = outputs;
  }

  std::vector<OwnedTensor> run(const std::vector<OwnedTensor>& inputs, Handle stream) override {
    Handles given(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i)
      GPU_TORCH(aoti_torch_new_tensor_handle, inputs[i].get(), &given[i]);
    Handles results(outputCount_);
    check(run_(container_.get(), given.data(), given.size(), results.data(), results.size(),
               reinterpret_cast<void*>(stream), nullptr),
          "run");
    std::vector<OwnedTensor> outputs;
    for (RawTensor& result : results) outputs.push_back(own(std::exchange(result, nullptr)));
    return outputs;
  }

 private:
  template <class Function>
  void require(Function*& entry, const char* symbol) const {
    entry = reinterpret_cast<Function*>(dlsym(library_.get(), symbol));
    if (!entry) throw unsupported(std::string("it has no ") + symbol + ": export it with a newer PyTorch");
  }

  Owned<void*> library_;
  Owned<RawContainer> container_;
  size_t outputCount_;
  Status (*run_)(RawContainer, RawTensor* inputs, size_t inputCount, RawTensor* outputs, size_t outputCount,
                 void* stream, void* proxyExecutor);
};

}  // namespace

std::unique_ptr<Container> openPlainContainer(const Package& package, const std::string& device) {
  return std::make_unique<PlainContainer>(package, device);
}

}  // namespace gpu::models::torch
