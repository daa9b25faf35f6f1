#pragma once

// The part of libtorch's stable C interface (torch/csrc/inductor/aoti_torch/c/shim.h) that we call.

#include <cstdint>
#include <string>

#include "runtime/library.h"
#include "runtime/owned.h"

namespace gpu::models::torch {

using Status = int32_t;
using RawTensor = struct OpaqueTensor*;
using RawGuard = struct OpaqueGuard*;
using OwnedTensor = Owned<RawTensor>;

struct Api {
  explicit Api(const std::string& folder);

  const std::string folder;
  const Library library;

  int32_t (*aoti_torch_device_type_cpu)();
  int32_t (*aoti_torch_device_type_cuda)();
  Status (*aoti_torch_create_tensor_from_blob)(void* data, int64_t rank, const int64_t* sizes,
                                               const int64_t* strides, int64_t offset, int32_t type,
                                               int32_t deviceType, int32_t deviceIndex, RawTensor* tensor);
  Status (*aoti_torch_empty_strided)(int64_t rank, const int64_t* sizes, const int64_t* strides, int32_t type,
                                     int32_t deviceType, int32_t deviceIndex, RawTensor* tensor);
  Status (*aoti_torch_new_uninitialized_tensor)(RawTensor* tensor);
  Status (*aoti_torch_new_tensor_handle)(RawTensor original, RawTensor* tensor);
  Status (*aoti_torch_delete_tensor_object)(RawTensor tensor);
  Status (*aoti_torch_get_dim)(RawTensor tensor, int64_t* rank);
  Status (*aoti_torch_get_sizes)(RawTensor tensor, int64_t** sizes);
  Status (*aoti_torch_get_strides)(RawTensor tensor, int64_t** strides);
  Status (*aoti_torch_get_data_ptr)(RawTensor tensor, void** data);
  Status (*aoti_torch_get_dtype)(RawTensor tensor, int32_t* type);
  Status (*aoti_torch_copy_)(RawTensor to, RawTensor from, int32_t nonBlocking);

  // Null in a build without CUDA.
  Status (*aoti_torch_create_cuda_stream_guard)(void* stream, int32_t deviceIndex, RawGuard* guard);
  Status (*aoti_torch_delete_cuda_stream_guard)(RawGuard guard);
  Status (*cudaStreamSynchronize)(void* stream);
  Status (*cudaGetLastError)();

  // Whether libtorch takes its CUDA memory from our arenas. It does not if another library has used it first.
  bool usesArenas = false;
};

// Opens the libtorch in `folder`. A process can hold only one, so another folder is refused.
void open(const std::string& folder);

// The libtorch that `open` has opened.
const Api& api();

// Throws what the thread's ErrorCapture has collected, unless `status` is success.
void check(Status status, const char* operation);

OwnedTensor own(RawTensor tensor);

}  // namespace gpu::models::torch

#define GPU_TORCH(name, ...) gpu::models::torch::check(gpu::models::torch::api().name(__VA_ARGS__), #name)
