// Compiles to nothing. Where the toolkit's header is present, it proves api.h right.

#include "cuda/api.h"
#include "runtime/abi.h"

#if __has_include(<cuda.h>)
#include <cuda.h>
#if CUDA_VERSION >= 12040

// Newer headers rename this to a successor; the original stays in the driver, with the same signature.
#undef cuEventElapsedTime
#if CUDA_VERSION >= 13000
decltype(cuEventElapsedTime_v2) cuEventElapsedTime;
#endif

#define X(name, official, value) static_assert(gpu::cuda::name == official, #official);
GPU_CUDA_CONSTANTS(X)
#undef X

static_assert(sizeof(gpu::cuda::KernelNode) == sizeof(CUDA_KERNEL_NODE_PARAMS_v2));
static_assert(offsetof(gpu::cuda::KernelNode, arguments) ==
              offsetof(CUDA_KERNEL_NODE_PARAMS_v2, kernelParams));
static_assert(sizeof(gpu::cuda::CopyNode) == sizeof(CUDA_MEMCPY3D));
static_assert(offsetof(gpu::cuda::CopyNode, to.device) == offsetof(CUDA_MEMCPY3D, dstDevice));
static_assert(sizeof(gpu::cuda::PageProperties) == sizeof(CUmemAllocationProp));
static_assert(sizeof(gpu::cuda::PageAccess) == sizeof(CUmemAccessDesc));
static_assert(sizeof(gpu::cuda::LaunchAttribute) == sizeof(CUlaunchAttribute));
static_assert(offsetof(gpu::cuda::LaunchAttribute, value) == offsetof(CUlaunchAttribute, value));
static_assert(sizeof(gpu::cuda::LaunchConfig) == sizeof(CUlaunchConfig));
static_assert(offsetof(gpu::cuda::LaunchConfig, attributeCount) == offsetof(CUlaunchConfig, numAttrs));

#define X(name, ...) GPU_CHECK_ENTRY(gpu::cuda::Api, name)
GPU_CUDA_ENTRIES(X)
GPU_CUDA_OPTIONAL_ENTRIES(X)
#undef X

#endif
#endif
