#include "models/torch/torch_runner.h"

#include <algorithm>
#include <cstdio>

#include "models/error_capture.h"
#include "runtime/scratch_path.h"

namespace gpu::models::torch {
namespace {

// A model's CUDA kernels are compiled for inputs at multiples of this.
constexpr Address kAlignment = 16;

Shape rowMajorStrides(const Shape& shape) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

// Makes libtorch's calls on this thread use one device and stream, for as long as it lives.
class Scope {
 public:
  Scope(int ordinal, Handle stream)
      : ordinal_(ordinal),
        deviceType_(ordinal < 0 ? api().aoti_torch_device_type_cpu() : api().aoti_torch_device_type_cuda()) {
    if (ordinal < 0) return;
    RawGuard guard = nullptr;
    GPU_TORCH(aoti_torch_create_cuda_stream_guard, reinterpret_cast<void*>(stream), ordinal, &guard);
    guard_ = Owned<RawGuard>(guard, api().aoti_torch_delete_cuda_stream_guard);
  }

  // A tensor over our memory.
  OwnedTensor wrap(const Tensor& tensor) const {
    const auto& [type, shape] = tensor.layout;
    RawTensor raw = nullptr;
    GPU_TORCH(aoti_torch_create_tensor_from_blob, tensor.bytes > 0 ? tensor.data() : nullptr, shape.size(),
              shape.data(), rowMajorStrides(shape).data(), 0, type, deviceType_, ordinal_, &raw);
    return own(raw);
  }

  // The same, or a copy if the model was compiled for other strides or another alignment.
  OwnedTensor asInput(const Tensor& tensor) const {
    auto wrapped = wrap(tensor);
    const bool isAligned = ordinal_ < 0 || tensor.address % kAlignment == 0;
    if (isAligned && tensor.modelStrides.empty()) return wrapped;

    const auto& [type, shape] = tensor.layout;
    const Shape strides = tensor.modelStrides.empty() ? rowMajorStrides(shape) : tensor.modelStrides;
    RawTensor raw = nullptr;
    GPU_TORCH(aoti_torch_empty_strided, shape.size(), shape.data(), strides.data(), type, deviceType_,
              ordinal_, &raw);
    auto copy = own(raw);
    GPU_TORCH(aoti_torch_copy_, raw, wrapped.get(), true);
    return copy;
  }

 private:
  ErrorCapture errors_;
  int ordinal_;
  int32_t deviceType_;
  Owned<RawGuard> guard_;
};

Layout layoutOf(RawTensor tensor) {
  if (!tensor) throw unsupported("The model returned None for an output: export it to return only tensors");
  Layout layout;
  int64_t rank = 0;
  int64_t* sizes = nullptr;
  GPU_TORCH(aoti_torch_get_dtype, tensor, &layout.type);
  GPU_TORCH(aoti_torch_get_dim, tensor, &rank);
  GPU_TORCH(aoti_torch_get_sizes, tensor, &sizes);
  layout.shape.assign(sizes, sizes + rank);
  return layout;
}

// These may be destroyed while the device still works on them, because libtorch's allocator gives the memory
// only to later work on the same stream.
class TorchOutputs final : public Outputs {
 public:
  TorchOutputs(std::vector<OwnedTensor> tensors, int ordinal, Handle stream)
      : tensors_(std::move(tensors)), ordinal_(ordinal), stream_(stream) {
    for (const auto& tensor : tensors_) layouts.push_back(layoutOf(tensor.get()));
  }

  void copyTo(const Tensors& targets) override {
    const Scope scope(ordinal_, stream_);
    for (size_t i = 0; i < tensors_.size(); ++i) {
      GPU_TORCH(aoti_torch_copy_, scope.wrap(targets[i]).get(), tensors_[i].get(), true);
    }
  }

 private:
  std::vector<OwnedTensor> tensors_;
  int ordinal_;
  Handle stream_;
};

class TorchRunner final : public Runner {
 public:
  TorchRunner(const Package& package, int ordinal) : folder_(package.folder), ordinal_(ordinal) {
    if (ordinal >= 0 && !api().aoti_torch_create_cuda_stream_guard) {
      throw unsupported("the libtorch in " + api().folder + " was built without CUDA");
    }
    const ErrorCapture errors;
    const std::string device = ordinal < 0 ? "cpu" : "cuda:" + std::to_string(ordinal);
    container_ = (package.usesDispatcher ? openDispatchingContainer : openPlainContainer)(package, device);
    finishLegacyStream();  // The weights are uploaded there, and our streams do not wait for it.
    description.inputTree = container_->inputTree;
    description.outputTree = container_->outputTree;
    // Only the small files of the CUDA kernels must stay, since each is loaded when it is first launched.
    std::remove(package.library.c_str());
  }

  ~TorchRunner() override {
    // A container that fails to free its weights ends the process, so after a fault it is left alone.
    if (!finishLegacyStream()) static_cast<void>(container_.release());
  }

  std::unique_ptr<Outputs> run(const Tensors& inputs, const Tensors&, Handle stream) override {
    const Scope scope(ordinal_, stream);
    std::vector<OwnedTensor> tensors;
    for (const auto& input : inputs) tensors.push_back(scope.asInput(input));
    return std::make_unique<TorchOutputs>(container_->run(tensors, stream), ordinal_, stream);
  }

 private:
  // False if the device has faulted.
  bool finishLegacyStream() const {
    const auto synchronize = api().cudaStreamSynchronize;
    return ordinal_ < 0 || !synchronize || synchronize(nullptr) == 0;
  }

  ScratchPath folder_;
  int ordinal_;
  std::unique_ptr<Container> container_;
};

}  // namespace

std::unique_ptr<Runner> load(const Package& package, int ordinal) {
  return std::make_unique<TorchRunner>(package, ordinal);
}

}  // namespace gpu::models::torch
