#include "models/torch/api.h"

#include <mutex>

#include "models/cuda/arena.h"
#include "models/error_capture.h"
#include "models/runner.h"

namespace gpu::models::torch {
namespace {

const Api* opened = nullptr;

// A model's library, and MKL's kernels, look for their symbols in the global scope.
Library openGlobally(const std::string& folder) {
  for (const char* name : {"/libtorch_global_deps.so", "/libtorch.so"}) {
    if (!dlopen((folder + name).c_str(), RTLD_NOW | RTLD_GLOBAL)) {
      throw Error("UNSUPPORTED", dlerror(), "dlopen");
    }
  }
  return Library({folder + "/libtorch.so"}, "UNSUPPORTED");
}

// Calls two functions of torch::cuda::CUDAPluggableAllocator, whose symbols spell out their parameters'
// types.
bool plugInArenas(const Library& library) {
#define PLUGGABLE "_ZN5torch4cuda22CUDAPluggableAllocator"
  std::shared_ptr<void> (*create)(std::function<void*(size_t, int, void*)>,
                                  std::function<void(void*, size_t, int, void*)>);
  void (*install)(const std::shared_ptr<void>&);
  library.find(create, PLUGGABLE "21createCustomAllocatorESt8functionIFPvmiP11CUstream_stEES2_IFvS3_miS5_EE");
  library.find(install, PLUGGABLE
               "22changeCurrentAllocatorERKSt10shared_ptrIN3c104cuda20CUDACachingAllocator13CUDAAllocatorEE");
#undef PLUGGABLE
  if (!create || !install) return false;
  // Never destroyed, as the threads of models may free tensors during the process's exit.
  static const auto* allocator =
      new auto(create([](size_t bytes, int, void*) { return allocateForRuntime(bytes); },
                      [](void* block, size_t, int, void*) { freeForRuntime(block); }));
  try {
    install(*allocator);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

Api::Api(const std::string& folder) : folder(folder), library(openGlobally(folder)) {
#define REQUIRE(name) library.require(name, #name)
  REQUIRE(aoti_torch_device_type_cpu);
  REQUIRE(aoti_torch_device_type_cuda);
  REQUIRE(aoti_torch_create_tensor_from_blob);
  REQUIRE(aoti_torch_empty_strided);
  REQUIRE(aoti_torch_new_uninitialized_tensor);
  REQUIRE(aoti_torch_new_tensor_handle);
  REQUIRE(aoti_torch_delete_tensor_object);
  REQUIRE(aoti_torch_get_dim);
  REQUIRE(aoti_torch_get_sizes);
  REQUIRE(aoti_torch_get_strides);
  REQUIRE(aoti_torch_get_data_ptr);
  REQUIRE(aoti_torch_get_dtype);
  REQUIRE(aoti_torch_copy_);
#undef REQUIRE
  library.find(aoti_torch_create_cuda_stream_guard, "aoti_torch_create_cuda_stream_guard");
  library.find(aoti_torch_delete_cuda_stream_guard, "aoti_torch_delete_cuda_stream_guard");
  library.find(cudaStreamSynchronize, "cudaStreamSynchronize");
  library.find(cudaGetLastError, "cudaGetLastError");
  usesArenas = plugInArenas(library);
}

void open(const std::string& folder) {
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  if (!opened) opened = new Api(folder);
  if (opened->folder != folder) throw unsupported("this process already uses the one in " + opened->folder);
}

const Api& api() { return *opened; }

void check(Status status, const char* operation) {
  if (status == 0) return;
  const std::string reason = ErrorCapture::take();
  throw runtimeError("PyTorch", reason.empty() ? "its reason is on standard error" : reason, operation);
}

OwnedTensor own(RawTensor tensor) { return OwnedTensor(tensor, api().aoti_torch_delete_tensor_object); }

}  // namespace gpu::models::torch
