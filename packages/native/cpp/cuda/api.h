#pragma once

// The part of the CUDA driver API that the back end uses, declared here so that building needs no toolkit.
// abi_check.cpp compares it with cuda.h.

#include <cstddef>
#include <cstdint>

namespace gpu::cuda {

using Result = int;
using Pointer = uint64_t;
using RawContext = struct OpaqueContext*;
using RawStream = struct OpaqueStream*;
using RawEvent = struct OpaqueEvent*;
using RawModule = struct OpaqueModule*;
using RawFunction = struct OpaqueFunction*;
using RawKernel = struct OpaqueKernel*;
using RawGraph = struct OpaqueGraph*;
using RawGraphExec = struct OpaqueGraphExec*;
using RawGraphNode = struct OpaqueGraphNode*;
// CUDA_KERNEL_NODE_PARAMS_v2.
struct KernelNode {
  RawFunction function = nullptr;
  unsigned grid[3] = {1, 1, 1};
  unsigned block[3] = {1, 1, 1};
  unsigned sharedBytes = 0;
  void** arguments = nullptr;
  // Holds the arguments as one block instead, in a list of keys and values.
  void** extra = nullptr;
  // Stands for the function, if that is null.
  RawKernel kernel = nullptr;
  RawContext context = nullptr;
};
// CUDA_MEMCPY3D.
struct CopyNode {
  struct Side {
    size_t x, y, z, level;
    int memoryType;
    void* host;
    Pointer device;
    void* unused[2];
    size_t pitch, height;
  } from, to;
  size_t width, height, depth;
};
// CUDA_HOST_NODE_PARAMS.
struct HostNode {
  void (*function)(void*);
  void* data;
};
// CUmemAllocationProp.
struct PageProperties {
  int type, handleTypes, locationType, device;
  uint64_t unused[2];
};
// CUmemAccessDesc.
struct PageAccess {
  int locationType, device, flags;
};
struct IpcHandle {
  uint8_t bytes[64];
};
struct LaunchAttribute {
  int id;
  alignas(8) unsigned value[16];
};
struct LaunchConfig {
  unsigned grid[3];
  unsigned block[3];
  unsigned sharedBytes;
  RawStream stream;
  const LaunchAttribute* attributes;
  unsigned attributeCount;
};

// clang-format off
#define GPU_CUDA_CONSTANTS(X) \
  X(kSuccess, CUDA_SUCCESS, 0) \
  X(kInvalidValue, CUDA_ERROR_INVALID_VALUE, 1) \
  X(kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY, 2) \
  X(kEccUncorrectable, CUDA_ERROR_ECC_UNCORRECTABLE, 214) \
  X(kLinkUncorrectable, CUDA_ERROR_NVLINK_UNCORRECTABLE, 220) \
  X(kInvalidHandle, CUDA_ERROR_INVALID_HANDLE, 400) \
  X(kNotReady, CUDA_ERROR_NOT_READY, 600) \
  X(kIllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS, 700) \
  X(kLaunchTimeout, CUDA_ERROR_LAUNCH_TIMEOUT, 702) \
  X(kContextDestroyed, CUDA_ERROR_CONTEXT_IS_DESTROYED, 709) \
  X(kAssert, CUDA_ERROR_ASSERT, 710) \
  X(kHardwareStackError, CUDA_ERROR_HARDWARE_STACK_ERROR, 714) \
  X(kLaunchFailed, CUDA_ERROR_LAUNCH_FAILED, 719) \
  X(kNotSupported, CUDA_ERROR_NOT_SUPPORTED, 801) \
  X(kMaxBlockThreads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1) \
  X(kMaxBlockX, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2) \
  X(kMultiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
  X(kCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
  X(kCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
  X(kRegisteredKeepsAddress, CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 91) \
  X(kReadOnlyRegisterSupported, CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED, 113) \
  X(kMaxSharedBytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
  X(kFunctionMaxThreads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0) \
  X(kFunctionStaticShared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1) \
  X(kFunctionDynamicShared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8) \
  X(kFunctionClusterWidth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 11) \
  X(kFunctionLargeClusters, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14) \
  X(kLaunchCooperative, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 2) \
  X(kLaunchCluster, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4) \
  X(kPointerMemoryType, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2) \
  X(kPointerRangeStart, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11) \
  X(kPointerRangeSize, CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12) \
  X(kPointerBufferId, CU_POINTER_ATTRIBUTE_BUFFER_ID, 7) \
  X(kMemoryTypeHost, CU_MEMORYTYPE_HOST, 1) \
  X(kMemoryTypeDevice, CU_MEMORYTYPE_DEVICE, 2) \
  X(kPagesPinned, CU_MEM_ALLOCATION_TYPE_PINNED, 1) \
  X(kPagesOnDevice, CU_MEM_LOCATION_TYPE_DEVICE, 1) \
  X(kPagesWritable, CU_MEM_ACCESS_FLAGS_PROT_READWRITE, 3) \
  X(kKernelNode, CU_GRAPH_NODE_TYPE_KERNEL, 0) \
  X(kCopyNode, CU_GRAPH_NODE_TYPE_MEMCPY, 1) \
  X(kFillNode, CU_GRAPH_NODE_TYPE_MEMSET, 2) \
  X(kHostNode, CU_GRAPH_NODE_TYPE_HOST, 3) \
  X(kEmptyNode, CU_GRAPH_NODE_TYPE_EMPTY, 5) \
  X(kAllocateNode, CU_GRAPH_NODE_TYPE_MEM_ALLOC, 10) \
  X(kFreeNode, CU_GRAPH_NODE_TYPE_MEM_FREE, 11) \
  X(kArgumentBlock, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, 1) \
  X(kArgumentBlockSize, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT, 2) \
  X(kStreamNonBlocking, CU_STREAM_NON_BLOCKING, 1) \
  X(kCaptureRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED, 2) \
  X(kEventBlockingSync, CU_EVENT_BLOCKING_SYNC, 1) \
  X(kEventDisableTiming, CU_EVENT_DISABLE_TIMING, 2) \
  X(kEventInterprocess, CU_EVENT_INTERPROCESS, 4) \
  X(kHostAllocPortable, CU_MEMHOSTALLOC_PORTABLE, 1) \
  X(kHostAllocMapped, CU_MEMHOSTALLOC_DEVICEMAP, 2) \
  X(kRegisterPortable, CU_MEMHOSTREGISTER_PORTABLE, 1) \
  X(kRegisterMapped, CU_MEMHOSTREGISTER_DEVICEMAP, 2) \
  X(kRegisterReadOnly, CU_MEMHOSTREGISTER_READ_ONLY, 8) \
  X(kJitErrorLog, CU_JIT_ERROR_LOG_BUFFER, 5) \
  X(kJitErrorLogSize, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)

#define GPU_CUDA_ENTRIES(X) \
  X(cuInit, unsigned) \
  X(cuDriverGetVersion, int*) \
  X(cuGetErrorName, Result, const char**) \
  X(cuGetErrorString, Result, const char**) \
  X(cuDeviceGetCount, int*) \
  X(cuDeviceGet, int*, int) \
  X(cuDeviceGetName, char*, int, int) \
  X(cuDeviceGetUuid_v2, void*, int) \
  X(cuDeviceTotalMem_v2, size_t*, int) \
  X(cuDeviceGetAttribute, int*, int, int) \
  X(cuDevicePrimaryCtxRetain, RawContext*, int) \
  X(cuDevicePrimaryCtxRelease_v2, int) \
  X(cuCtxGetCurrent, RawContext*) \
  X(cuCtxGetDevice, int*) \
  X(cuThreadExchangeStreamCaptureMode, int*) \
  X(cuCtxSetCurrent, RawContext) \
  X(cuCtxGetStreamPriorityRange, int*, int*) \
  X(cuMemGetInfo_v2, size_t*, size_t*) \
  X(cuMemAlloc_v2, Pointer*, size_t) \
  X(cuMemFree_v2, Pointer) \
  X(cuMemAddressReserve, Pointer*, size_t, size_t, Pointer, unsigned long long) \
  X(cuMemAddressFree, Pointer, size_t) \
  X(cuMemCreate, unsigned long long*, size_t, const PageProperties*, unsigned long long) \
  X(cuMemRelease, unsigned long long) \
  X(cuMemMap, Pointer, size_t, size_t, unsigned long long, unsigned long long) \
  X(cuMemUnmap, Pointer, size_t) \
  X(cuMemSetAccess, Pointer, size_t, const PageAccess*, size_t) \
  X(cuMemHostAlloc, void**, size_t, unsigned) \
  X(cuMemFreeHost, void*) \
  X(cuMemGetAddressRange_v2, Pointer*, size_t*, Pointer) \
  X(cuMemHostRegister_v2, void*, size_t, unsigned) \
  X(cuMemHostGetDevicePointer_v2, Pointer*, void*, unsigned) \
  X(cuMemHostUnregister, void*) \
  X(cuPointerGetAttribute, void*, int, Pointer) \
  X(cuMemcpyAsync, Pointer, Pointer, size_t, RawStream) \
  X(cuMemsetD8Async, Pointer, uint8_t, size_t, RawStream) \
  X(cuMemsetD16Async, Pointer, uint16_t, size_t, RawStream) \
  X(cuMemsetD32Async, Pointer, uint32_t, size_t, RawStream) \
  X(cuStreamCreateWithPriority, RawStream*, unsigned, int) \
  X(cuStreamDestroy_v2, RawStream) \
  X(cuStreamGetCtx, RawStream, RawContext*) \
  X(cuStreamGetFlags, RawStream, unsigned*) \
  X(cuStreamGetPriority, RawStream, int*) \
  X(cuStreamQuery, RawStream) \
  X(cuStreamSynchronize, RawStream) \
  X(cuStreamWaitEvent, RawStream, RawEvent, unsigned) \
  X(cuStreamBeginCapture_v2, RawStream, int) \
  X(cuStreamEndCapture, RawStream, RawGraph*) \
  X(cuLaunchHostFunc, RawStream, void (*)(void*), void*) \
  X(cuLaunchKernel, RawFunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    RawStream, void**, void**) \
  X(cuLaunchKernelEx, const LaunchConfig*, RawFunction, void**, void**) \
  X(cuEventCreate, RawEvent*, unsigned) \
  X(cuEventDestroy_v2, RawEvent) \
  X(cuEventRecord, RawEvent, RawStream) \
  X(cuEventQuery, RawEvent) \
  X(cuEventSynchronize, RawEvent) \
  X(cuEventElapsedTime, float*, RawEvent, RawEvent) \
  X(cuIpcGetEventHandle, IpcHandle*, RawEvent) \
  X(cuIpcOpenEventHandle, RawEvent*, IpcHandle) \
  X(cuModuleLoadDataEx, RawModule*, const void*, unsigned, int*, void**) \
  X(cuModuleUnload, RawModule) \
  X(cuModuleGetFunction, RawFunction*, RawModule, const char*) \
  X(cuModuleGetGlobal_v2, Pointer*, size_t*, RawModule, const char*) \
  X(cuModuleGetFunctionCount, unsigned*, RawModule) \
  X(cuModuleEnumerateFunctions, RawFunction*, unsigned, RawModule) \
  X(cuFuncLoad, RawFunction) \
  X(cuFuncGetName, const char**, RawFunction) \
  X(cuFuncGetParamInfo, RawFunction, size_t, size_t*, size_t*) \
  X(cuKernelGetParamInfo, RawKernel, size_t, size_t*, size_t*) \
  X(cuFuncGetAttribute, int*, int, RawFunction) \
  X(cuFuncSetAttribute, RawFunction, int, int) \
  X(cuGraphCreate, RawGraph*, unsigned) \
  X(cuGraphAddKernelNode_v2, RawGraphNode*, RawGraph, const RawGraphNode*, size_t, const KernelNode*) \
  X(cuGraphExecKernelNodeSetParams_v2, RawGraphExec, RawGraphNode, const KernelNode*) \
  X(cuGraphGetNodes, RawGraph, RawGraphNode*, size_t*) \
  X(cuGraphNodeGetType, RawGraphNode, int*) \
  X(cuGraphKernelNodeGetParams_v2, RawGraphNode, KernelNode*) \
  X(cuGraphMemcpyNodeGetParams, RawGraphNode, CopyNode*) \
  X(cuGraphHostNodeGetParams, RawGraphNode, HostNode*) \
  X(cuGraphDestroyNode, RawGraphNode) \
  X(cuGraphInstantiateWithFlags, RawGraphExec*, RawGraph, unsigned long long) \
  X(cuGraphUpload, RawGraphExec, RawStream) \
  X(cuGraphLaunch, RawGraphExec, RawStream) \
  X(cuGraphExecDestroy, RawGraphExec) \
  X(cuGraphDestroy, RawGraph)

// NVIDIA has announced the removal of this one.
#define GPU_CUDA_OPTIONAL_ENTRIES(X) \
  X(cuStreamAddCallback, RawStream, void (*)(RawStream, Result, void*), void*, unsigned)
// clang-format on

#define X(name, official, value) constexpr int name = value;
GPU_CUDA_CONSTANTS(X)
#undef X

struct Api {
#define X(name, ...) Result (*name)(__VA_ARGS__);
  GPU_CUDA_ENTRIES(X)
  GPU_CUDA_OPTIONAL_ENTRIES(X)
#undef X
};

// Opens and initialises the driver on first use.
const Api& api();

const char* errorName(Result result);
[[noreturn]] void fail(Result result, const char* operation);

inline void check(Result result, const char* operation) {
  if (result != kSuccess) fail(result, operation);
}

// The answer of a query: true when the work has ended.
inline bool ready(Result result, const char* operation) {
  if (result == kNotReady) return false;
  check(result, operation);
  return true;
}

}  // namespace gpu::cuda

#define GPU_CU(name, ...) gpu::cuda::check(gpu::cuda::api().name(__VA_ARGS__), #name)
