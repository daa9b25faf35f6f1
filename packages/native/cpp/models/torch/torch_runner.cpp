#include "models/torch/torch_runner.h"

#include <algorithm>
#include <cstdio>
#include <map>

#include "cuda/api.h"
#include "models/error_capture.h"
#include "runtime/scratch_path.h"

namespace gpu::models::torch {
namespace {

constexpr size_t kMaxLanes = 4;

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

  OwnedTensor copyOf(RawTensor tensor, const Layout& layout, const Shape& strides) const {
    const auto& [type, shape] = layout;
    RawTensor raw = nullptr;
    GPU_TORCH(aoti_torch_empty_strided, shape.size(), shape.data(), strides.data(), type, deviceType_,
              ordinal_, &raw);
    auto copy = own(raw);
    GPU_TORCH(aoti_torch_copy_, raw, tensor, true);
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

bool isRowMajor(RawTensor tensor, const Shape& shape) {
  int64_t* strides = nullptr;
  GPU_TORCH(aoti_torch_get_strides, tensor, &strides);
  const Shape wanted = rowMajorStrides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != wanted[axis]) return false;
  }
  return true;
}

Outputs outputsOf(std::vector<OwnedTensor> tensors, const Scope& scope) {
  Outputs outputs;
  for (auto& tensor : tensors) {
    const Layout& layout = outputs.layouts.emplace_back(layoutOf(tensor.get()));
    if (!isRowMajor(tensor.get(), layout.shape)) {
      tensor = scope.copyOf(tensor.get(), layout, rowMajorStrides(layout.shape));
    }
    void* data = nullptr;
    GPU_TORCH(aoti_torch_get_data_ptr, tensor.get(), &data);
    outputs.addresses.push_back(reinterpret_cast<Address>(data));
  }
  outputs.owners.push_back(ownerOf(std::move(tensors)));
  return outputs;
}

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
    maxLanes = kMaxLanes;
    description.inputTree = container_->inputTree;
    description.outputTree = container_->outputTree;
    // Only the small files of the CUDA kernels must stay, since each is loaded when it is first launched.
    std::remove(package.library.c_str());
  }

  ~TorchRunner() override {
    // A container that fails to free its weights ends the process, so after a fault it is left alone.
    if (!finishLegacyStream()) static_cast<void>(container_.release());
  }

  Outputs run(const Tensors& inputs, const Tensors&, Handle stream) override {
    const Scope scope(ordinal_, stream);
    std::vector<OwnedTensor> tensors;
    for (const auto& input : inputs) {
      auto& tensor = tensors.emplace_back(scope.wrap(input));
      if (!input.modelStrides.empty()) tensor = scope.copyOf(tensor.get(), input.layout, input.modelStrides);
    }
    auto results = container_->run(tensors, stream);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i].isUpdated || inputs[i].modelStrides.empty()) continue;
      GPU_TORCH(aoti_torch_copy_, scope.wrap(inputs[i]).get(), tensors[i].get(), true);
    }
    return outputsOf(std::move(results), scope);
  }

  // libtorch keeps a workspace for cuBLAS for each thread and stream that it has met. So these streams last
  // as long as the thread, and pass with it to the next model.
  Handle captureStream(size_t lane) override {
    thread_local std::map<std::pair<int, size_t>, cuda::RawStream> streams;
    if (!api().usesArenas) return 0;
    auto& stream = streams[{ordinal_, lane}];
    if (!stream) GPU_CU(cuStreamCreateWithPriority, &stream, cuda::kStreamNonBlocking, 0);
    return reinterpret_cast<Handle>(stream);
  }

  void forgetError() override {
    if (api().cudaGetLastError) api().cudaGetLastError();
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
