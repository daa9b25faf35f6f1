#pragma once

// The part of OpenCL 2.0 that the back end uses, declared here so that building needs no headers.
// abi_check.cpp compares it with CL/cl.h.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/owned.h"

namespace gpu::opencl {

using Status = int32_t;
using RawPlatform = struct OpaquePlatform*;
using RawDevice = struct OpaqueDevice*;
using RawContext = struct OpaqueContext*;
using RawQueue = struct OpaqueQueue*;
using RawEvent = struct OpaqueEvent*;
using RawBuffer = struct OpaqueBuffer*;
using RawProgram = struct OpaqueProgram*;
using RawKernel = struct OpaqueKernel*;

// clang-format off
#define GPU_OPENCL_ERRORS(X) \
  X(kDeviceNotAvailable, CL_DEVICE_NOT_AVAILABLE, -2) \
  X(kCompilerNotAvailable, CL_COMPILER_NOT_AVAILABLE, -3) \
  X(kAllocationFailure, CL_MEM_OBJECT_ALLOCATION_FAILURE, -4) \
  X(kOutOfResources, CL_OUT_OF_RESOURCES, -5) \
  X(kOutOfHostMemory, CL_OUT_OF_HOST_MEMORY, -6) \
  X(kNoProfilingInfo, CL_PROFILING_INFO_NOT_AVAILABLE, -7) \
  X(kCopyOverlap, CL_MEM_COPY_OVERLAP, -8) \
  X(kBuildFailure, CL_BUILD_PROGRAM_FAILURE, -11) \
  X(kMapFailure, CL_MAP_FAILURE, -12) \
  X(kWaitListFailed, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, -14) \
  X(kInvalidValue, CL_INVALID_VALUE, -30) \
  X(kInvalidContext, CL_INVALID_CONTEXT, -34) \
  X(kInvalidQueue, CL_INVALID_COMMAND_QUEUE, -36) \
  X(kInvalidBuildOptions, CL_INVALID_BUILD_OPTIONS, -43) \
  X(kInvalidArgumentValue, CL_INVALID_ARG_VALUE, -50) \
  X(kInvalidArgumentSize, CL_INVALID_ARG_SIZE, -51) \
  X(kInvalidArguments, CL_INVALID_KERNEL_ARGS, -52) \
  X(kInvalidGroupSize, CL_INVALID_WORK_GROUP_SIZE, -54) \
  X(kInvalidItemSize, CL_INVALID_WORK_ITEM_SIZE, -55) \
  X(kInvalidWaitList, CL_INVALID_EVENT_WAIT_LIST, -57) \
  X(kInvalidEvent, CL_INVALID_EVENT, -58) \
  X(kInvalidOperation, CL_INVALID_OPERATION, -59) \
  X(kInvalidGlobalSize, CL_INVALID_GLOBAL_WORK_SIZE, -63)

#define GPU_OPENCL_CONSTANTS(X) \
  X(kComplete, CL_COMPLETE, 0) \
  X(kTypeCpu, CL_DEVICE_TYPE_CPU, 2) \
  X(kTypeAll, CL_DEVICE_TYPE_ALL, 0xFFFFFFFF) \
  X(kDeviceType, CL_DEVICE_TYPE, 0x1000) \
  X(kVendorId, CL_DEVICE_VENDOR_ID, 0x1001) \
  X(kComputeUnits, CL_DEVICE_MAX_COMPUTE_UNITS, 0x1002) \
  X(kMaxGroupSize, CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004) \
  X(kMaxItemSizes, CL_DEVICE_MAX_WORK_ITEM_SIZES, 0x1005) \
  X(kMaxAllocation, CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010) \
  X(kGlobalMemory, CL_DEVICE_GLOBAL_MEM_SIZE, 0x101F) \
  X(kLocalMemory, CL_DEVICE_LOCAL_MEM_SIZE, 0x1023) \
  X(kDeviceName, CL_DEVICE_NAME, 0x102B) \
  X(kExtensions, CL_DEVICE_EXTENSIONS, 0x1030) \
  X(kSvmCapabilities, CL_DEVICE_SVM_CAPABILITIES, 0x1053) \
  X(kSvmCoarse, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, 1) \
  X(kDeviceUuid, CL_DEVICE_UUID_KHR, 0x106A) \
  X(kQueueContext, CL_QUEUE_CONTEXT, 0x1090) \
  X(kQueueProperties, CL_QUEUE_PROPERTIES, 0x1093) \
  X(kQueueSize, CL_QUEUE_SIZE, 0x1094) \
  X(kQueueOutOfOrder, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1) \
  X(kQueueProfiling, CL_QUEUE_PROFILING_ENABLE, 2) \
  X(kQueueOnDevice, CL_QUEUE_ON_DEVICE, 4) \
  X(kQueuePriority, CL_QUEUE_PRIORITY_KHR, 0x1096) \
  X(kPriorityHigh, CL_QUEUE_PRIORITY_HIGH_KHR, 1) \
  X(kPriorityLow, CL_QUEUE_PRIORITY_LOW_KHR, 4) \
  X(kReadWrite, CL_MEM_READ_WRITE, 1) \
  X(kUseHost, CL_MEM_USE_HOST_PTR, 8) \
  X(kAllocateHost, CL_MEM_ALLOC_HOST_PTR, 16) \
  X(kMapRead, CL_MAP_READ, 1) \
  X(kMapWrite, CL_MAP_WRITE, 2) \
  X(kBinarySizes, CL_PROGRAM_BINARY_SIZES, 0x1165) \
  X(kBinaries, CL_PROGRAM_BINARIES, 0x1166) \
  X(kBuildLog, CL_PROGRAM_BUILD_LOG, 0x1183) \
  X(kKernelName, CL_KERNEL_FUNCTION_NAME, 0x1190) \
  X(kArgumentCount, CL_KERNEL_NUM_ARGS, 0x1191) \
  X(kArgumentSpace, CL_KERNEL_ARG_ADDRESS_QUALIFIER, 0x1196) \
  X(kArgumentAccess, CL_KERNEL_ARG_ACCESS_QUALIFIER, 0x1197) \
  X(kArgumentType, CL_KERNEL_ARG_TYPE_NAME, 0x1198) \
  X(kArgumentQualifiers, CL_KERNEL_ARG_TYPE_QUALIFIER, 0x1199) \
  X(kSpaceLocal, CL_KERNEL_ARG_ADDRESS_LOCAL, 0x119C) \
  X(kSpaceConstant, CL_KERNEL_ARG_ADDRESS_CONSTANT, 0x119D) \
  X(kSpacePrivate, CL_KERNEL_ARG_ADDRESS_PRIVATE, 0x119E) \
  X(kAccessNone, CL_KERNEL_ARG_ACCESS_NONE, 0x11A3) \
  X(kTypeConst, CL_KERNEL_ARG_TYPE_CONST, 1) \
  X(kKernelGroupSize, CL_KERNEL_WORK_GROUP_SIZE, 0x11B0) \
  X(kKernelRequiredSize, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, 0x11B1) \
  X(kKernelLocalMemory, CL_KERNEL_LOCAL_MEM_SIZE, 0x11B2) \
  X(kEventQueue, CL_EVENT_COMMAND_QUEUE, 0x11D0) \
  X(kEventStatus, CL_EVENT_COMMAND_EXECUTION_STATUS, 0x11D3) \
  X(kEventContext, CL_EVENT_CONTEXT, 0x11D4) \
  X(kProfilingEnd, CL_PROFILING_COMMAND_END, 0x1283)

#define GPU_CL_INFO uint32_t, size_t, void*, size_t*
#define GPU_CL_EVENTS uint32_t, const RawEvent*, RawEvent*

#define GPU_OPENCL_ENTRIES(X) \
  X(Status, clGetPlatformIDs, uint32_t, RawPlatform*, uint32_t*) \
  X(Status, clGetDeviceIDs, RawPlatform, uint64_t, uint32_t, RawDevice*, uint32_t*) \
  X(Status, clGetDeviceInfo, RawDevice, GPU_CL_INFO) \
  X(RawContext, clCreateContext, const intptr_t*, uint32_t, const RawDevice*, void (*)(), void*, Status*) \
  X(Status, clReleaseContext, RawContext) \
  X(RawQueue, clCreateCommandQueueWithProperties, RawContext, RawDevice, const uint64_t*, Status*) \
  X(Status, clGetCommandQueueInfo, RawQueue, GPU_CL_INFO) \
  X(Status, clRetainCommandQueue, RawQueue) \
  X(Status, clReleaseCommandQueue, RawQueue) \
  X(Status, clFlush, RawQueue) \
  X(Status, clFinish, RawQueue) \
  X(void*, clSVMAlloc, RawContext, uint64_t, size_t, uint32_t) \
  X(void, clSVMFree, RawContext, void*) \
  X(RawBuffer, clCreateBuffer, RawContext, uint64_t, size_t, void*, Status*) \
  X(Status, clReleaseMemObject, RawBuffer) \
  X(void*, clEnqueueMapBuffer, RawQueue, RawBuffer, uint32_t, uint64_t, size_t, size_t, GPU_CL_EVENTS, Status*) \
  X(Status, clEnqueueUnmapMemObject, RawQueue, RawBuffer, void*, GPU_CL_EVENTS) \
  X(Status, clEnqueueCopyBufferRect, RawQueue, RawBuffer, RawBuffer, const size_t*, const size_t*, const size_t*, \
    size_t, size_t, size_t, size_t, GPU_CL_EVENTS) \
  X(Status, clEnqueueSVMMemcpy, RawQueue, uint32_t, void*, const void*, size_t, GPU_CL_EVENTS) \
  X(Status, clEnqueueSVMMemFill, RawQueue, void*, const void*, size_t, size_t, GPU_CL_EVENTS) \
  X(Status, clEnqueueSVMMap, RawQueue, uint32_t, uint64_t, void*, size_t, GPU_CL_EVENTS) \
  X(Status, clEnqueueSVMUnmap, RawQueue, void*, GPU_CL_EVENTS) \
  X(Status, clEnqueueMarkerWithWaitList, RawQueue, GPU_CL_EVENTS) \
  X(Status, clEnqueueBarrierWithWaitList, RawQueue, GPU_CL_EVENTS) \
  X(Status, clEnqueueNDRangeKernel, RawQueue, RawKernel, uint32_t, const size_t*, const size_t*, const size_t*, \
    GPU_CL_EVENTS) \
  X(RawEvent, clCreateUserEvent, RawContext, Status*) \
  X(Status, clSetUserEventStatus, RawEvent, Status) \
  X(Status, clGetEventInfo, RawEvent, GPU_CL_INFO) \
  X(Status, clGetEventProfilingInfo, RawEvent, GPU_CL_INFO) \
  X(Status, clSetEventCallback, RawEvent, Status, void (*)(RawEvent, Status, void*), void*) \
  X(Status, clRetainEvent, RawEvent) \
  X(Status, clReleaseEvent, RawEvent) \
  X(RawProgram, clCreateProgramWithSource, RawContext, uint32_t, const char**, const size_t*, Status*) \
  X(Status, clBuildProgram, RawProgram, uint32_t, const RawDevice*, const char*, void (*)(), void*) \
  X(Status, clGetProgramInfo, RawProgram, GPU_CL_INFO) \
  X(Status, clGetProgramBuildInfo, RawProgram, RawDevice, GPU_CL_INFO) \
  X(Status, clReleaseProgram, RawProgram) \
  X(RawKernel, clCreateKernel, RawProgram, const char*, Status*) \
  X(Status, clCreateKernelsInProgram, RawProgram, uint32_t, RawKernel*, uint32_t*) \
  X(Status, clGetKernelInfo, RawKernel, GPU_CL_INFO) \
  X(Status, clGetKernelArgInfo, RawKernel, uint32_t, GPU_CL_INFO) \
  X(Status, clGetKernelWorkGroupInfo, RawKernel, RawDevice, GPU_CL_INFO) \
  X(Status, clSetKernelArg, RawKernel, uint32_t, size_t, const void*) \
  X(Status, clSetKernelArgSVMPointer, RawKernel, uint32_t, const void*) \
  X(Status, clReleaseKernel, RawKernel)

// The functions that building a program needs, and their places in a driver's cl_icd_dispatch.
#define GPU_OPENCL_DISPATCH(X) \
  X(clGetDeviceIDs, 2) \
  X(clGetDeviceInfo, 3) \
  X(clCreateContext, 4) \
  X(clReleaseContext, 7) \
  X(clCreateProgramWithSource, 26) \
  X(clReleaseProgram, 29) \
  X(clBuildProgram, 30) \
  X(clGetProgramInfo, 32) \
  X(clGetProgramBuildInfo, 33) \
  X(clCreateKernelsInProgram, 35) \
  X(clReleaseKernel, 37) \
  X(clGetKernelInfo, 39) \
  X(clGetKernelWorkGroupInfo, 40) \
  X(clGetKernelArgInfo, 101)
// clang-format on

#define X(name, official, value) constexpr Status name = value;
GPU_OPENCL_ERRORS(X)
#undef X
#define X(name, official, value) constexpr uint32_t name = value;
GPU_OPENCL_CONSTANTS(X)
#undef X

struct Api {
#define X(result, name, ...) result (*name)(__VA_ARGS__);
  GPU_OPENCL_ENTRIES(X)
#undef X
};

// Opens the ICD loader on first use.
const Api& api();

std::string errorName(Status status);
void check(Status status, const char* operation);

template <class T>
Owned<T> own(T handle, Status (*release)(T)) {
  return Owned<T>(handle, release);
}

// Calls a function that returns an object and takes a pointer to its status last.
template <class Create, class... Args>
auto create(const char* operation, Create function, Args... arguments) {
  Status status = 0;
  const auto object = function(arguments..., &status);
  check(status, operation);
  return object;
}

// Calls one of the clGet...Info functions.
template <class T, class Get, class... Keys>
T query(Get get, Keys... keys) {
  T value{};
  check(get(keys..., sizeof value, &value, nullptr), "an OpenCL query");
  return value;
}

template <class Get, class... Keys>
std::string queryText(Get get, Keys... keys) {
  size_t size = 0;
  check(get(keys..., 0, nullptr, &size), "an OpenCL query");
  std::string text(size + 1, '\0');
  check(get(keys..., text.size(), text.data(), nullptr), "an OpenCL query");
  return text.c_str();
}

// Finding none is an error code in OpenCL, and an empty list here.
template <class T, class Get, class... Keys>
std::vector<T> listAll(Get get, Keys... keys) {
  uint32_t count = 0;
  if (get(keys..., 0, nullptr, &count) != 0) return {};
  std::vector<T> items(count);
  if (count > 0) check(get(keys..., count, items.data(), nullptr), "listing OpenCL devices");
  return items;
}

}  // namespace gpu::opencl

#define GPU_CL(name, ...) gpu::opencl::check(gpu::opencl::api().name(__VA_ARGS__), #name)
#define GPU_CL_CREATE(name, ...) gpu::opencl::create(#name, gpu::opencl::api().name, __VA_ARGS__)
