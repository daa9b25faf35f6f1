#pragma once

// The part of ONNX Runtime's C interface (onnxruntime_c_api.h) that we call. That interface is a table of
// functions which only ever grows, so each is found by its position.

#include <cstddef>
#include <cstdint>
#include <string>

#include "runtime/owned.h"

namespace gpu::models::onnx {

struct Allocator;
struct AssignedNode;
struct AssignedNodes;
struct Binding;
struct CudaOptions;
struct Environment;
struct MemoryInfo;
struct RunOptions;
struct Session;
struct SessionOptions;
struct Status;
struct TensorInfo;
struct TypeInfo;
struct Value;

// Errors reach the caller, so they need not be printed too.
constexpr int kLogFatalErrors = 4;

// X(position, name, result, parameters...)
#define GPU_ONNX_FUNCTIONS(X)                                                                           \
  X(2, GetErrorMessage, const char*, const Status*)                                                     \
  X(3, CreateEnv, Status*, int severity, const char* id, Environment**)                                 \
  X(6, DisableTelemetryEvents, Status*, const Environment*)                                             \
  X(8, CreateSessionFromArray, Status*, const Environment*, const void*, size_t, const SessionOptions*, \
    Session**)                                                                                          \
  X(10, CreateSessionOptions, Status*, SessionOptions**)                                                \
  X(17, DisableMemPattern, Status*, SessionOptions*)                                                    \
  X(22, SetSessionLogSeverityLevel, Status*, SessionOptions*, int)                                      \
  X(24, SetIntraOpNumThreads, Status*, SessionOptions*, int)                                            \
  X(30, SessionGetInputCount, Status*, const Session*, size_t*)                                         \
  X(31, SessionGetOutputCount, Status*, const Session*, size_t*)                                        \
  X(32, SessionGetOverridableInitializerCount, Status*, const Session*, size_t*)                        \
  X(33, SessionGetInputTypeInfo, Status*, const Session*, size_t, TypeInfo**)                           \
  X(34, SessionGetOutputTypeInfo, Status*, const Session*, size_t, TypeInfo**)                          \
  X(35, SessionGetOverridableInitializerTypeInfo, Status*, const Session*, size_t, TypeInfo**)          \
  X(36, SessionGetInputName, Status*, const Session*, size_t, Allocator*, char**)                       \
  X(37, SessionGetOutputName, Status*, const Session*, size_t, Allocator*, char**)                      \
  X(38, SessionGetOverridableInitializerName, Status*, const Session*, size_t, Allocator*, char**)      \
  X(39, CreateRunOptions, Status*, RunOptions**)                                                        \
  X(49, CreateTensorWithDataAsOrtValue, Status*, const MemoryInfo*, void* data, size_t bytes,           \
    const int64_t* shape, size_t rank, int32_t type, Value**)                                           \
  X(51, GetTensorMutableData, Status*, Value*, void**)                                                  \
  X(55, CastTypeInfoToTensorInfo, Status*, const TypeInfo*, const TensorInfo**)                         \
  X(60, GetTensorElementType, Status*, const TensorInfo*, int32_t*)                                     \
  X(61, GetDimensionsCount, Status*, const TensorInfo*, size_t*)                                        \
  X(62, GetDimensions, Status*, const TensorInfo*, int64_t*, size_t)                                    \
  X(63, GetSymbolicDimensions, Status*, const TensorInfo*, const char**, size_t)                        \
  X(65, GetTensorTypeAndShape, Status*, const Value*, TensorInfo**)                                     \
  X(68, CreateMemoryInfo, Status*, const char* name, int allocatorType, int id, int memoryType,         \
    MemoryInfo**)                                                                                       \
  X(76, AllocatorFree, Status*, Allocator*, void*)                                                      \
  X(78, GetAllocatorWithDefaultOptions, Status*, Allocator**)                                           \
  X(93, ReleaseStatus, void, Status*)                                                                   \
  X(94, ReleaseMemoryInfo, void, MemoryInfo*)                                                           \
  X(95, ReleaseSession, void, Session*)                                                                 \
  X(96, ReleaseValue, void, Value*)                                                                     \
  X(97, ReleaseRunOptions, void, RunOptions*)                                                           \
  X(98, ReleaseTypeInfo, void, TypeInfo*)                                                               \
  X(99, ReleaseTensorTypeAndShapeInfo, void, TensorInfo*)                                               \
  X(100, ReleaseSessionOptions, void, SessionOptions*)                                                  \
  X(130, AddSessionConfigEntry, Status*, SessionOptions*, const char* key, const char* value)           \
  X(133, RunWithBinding, Status*, Session*, const RunOptions*, const Binding*)                          \
  X(134, CreateIoBinding, Status*, Session*, Binding**)                                                 \
  X(135, ReleaseIoBinding, void, Binding*)                                                              \
  X(136, BindInput, Status*, Binding*, const char* name, const Value*)                                  \
  X(137, BindOutput, Status*, Binding*, const char* name, const Value*)                                 \
  X(138, BindOutputToDevice, Status*, Binding*, const char* name, const MemoryInfo*)                    \
  X(140, GetBoundOutputValues, Status*, const Binding*, Allocator*, Value***, size_t*)                  \
  X(165, AddRunConfigEntry, Status*, RunOptions*, const char* key, const char* value)                   \
  X(176, RegisterAllocator, Status*, Environment*, void* allocator)                                     \
  X(204, SessionOptionsAppendExecutionProvider_CUDA_V2, Status*, SessionOptions*, const CudaOptions*)   \
  X(205, CreateCUDAProviderOptions, Status*, CudaOptions**)                                             \
  X(206, UpdateCUDAProviderOptions, Status*, CudaOptions*, const char* const* keys,                     \
    const char* const* values, size_t)                                                                  \
  X(208, ReleaseCUDAProviderOptions, void, CudaOptions*)                                                \
  X(225, MemoryInfoGetDeviceType, void, const MemoryInfo*, int*)                                        \
  X(263, UpdateCUDAProviderOptionsWithValue, Status*, CudaOptions*, const char* key, void* value)

// X(first release, position, name, result, parameters...). These are null in an earlier release.
#define GPU_ONNX_NEWER_FUNCTIONS(X)                                                                        \
  X(18, 279, AddExternalInitializersFromFilesInMemory, Status*, SessionOptions*, const char* const* names, \
    char* const* contents, const size_t* sizes, size_t)                                                    \
  X(23, 380, SessionGetMemoryInfoForInputs, Status*, const Session*, const MemoryInfo**, size_t)           \
  X(24, 390, TensorTypeAndShape_HasShape, bool, const TensorInfo*)                                         \
  X(24, 407, Session_GetEpGraphAssignmentInfo, Status*, const Session*, const AssignedNodes* const**,      \
    size_t*)                                                                                               \
  X(24, 408, EpAssignedSubgraph_GetEpName, Status*, const AssignedNodes*, const char**)                    \
  X(24, 409, EpAssignedSubgraph_GetNodes, Status*, const AssignedNodes*, const AssignedNode* const**,      \
    size_t*)                                                                                               \
  X(24, 412, EpAssignedNode_GetOperatorType, Status*, const AssignedNode*, const char**)

// One ONNX Runtime library, which stays open until the process ends.
struct Api {
  explicit Api(const std::string& path);

  // Throws the reason that `status` holds, unless it is null.
  void check(Status* status, const char* operation) const;

  // Calls a function whose last parameter receives a new object, and gives that object.
  template <class T, class Create, class... Args>
  Owned<T*> make(void (*release)(T*), const char* operation, Create create, Args... args) const {
    T* object = nullptr;
    check(create(args..., &object), operation);
    return Owned<T*>(object, release);
  }

#define GPU_DECLARE(position, name, Result, ...) Result (*name)(__VA_ARGS__);
  GPU_ONNX_FUNCTIONS(GPU_DECLARE)
#define GPU_DECLARE_NEWER(release, position, name, Result, ...) Result (*name)(__VA_ARGS__) = nullptr;
  GPU_ONNX_NEWER_FUNCTIONS(GPU_DECLARE_NEWER)
#undef GPU_DECLARE_NEWER
#undef GPU_DECLARE

  Environment* environment = nullptr;
  Allocator* allocator = nullptr;
};

const Api& open(const std::string& path);

}  // namespace gpu::models::onnx

// These two use the `api` that is in scope.
#define GPU_ONNX(name, ...) api.check(api.name(__VA_ARGS__), #name)
#define GPU_ONNX_MAKE(release, name, ...) api.make(api.release, #name, api.name, ##__VA_ARGS__)
