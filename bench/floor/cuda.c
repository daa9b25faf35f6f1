// The floor on the CUDA driver API. `kernels` is a cubin.
#include <cuda.h>

#include "driver.h"

#define CU(name, ...)                                              \
  do {                                                             \
    CUresult status = FUNCTION("libcuda.so.1", name)(__VA_ARGS__); \
    if (status != CUDA_SUCCESS) fail(#name " gave %d", status);    \
  } while (0)

// More events than the driver lets a stream have launches pending, so none is recorded again while in use.
enum { EVENT_COUNT = 2048 };

static CUstream stream;
static CUfunction empty, accumulate, spin;
static CUevent events[EVENT_COUNT];
static CUgraphExec graph;

const char* driver_open(int index, const char* name, const char* kernels) {
  (void)name;
  CUdevice device;
  CUcontext context;
  CUmodule module;
  CU(cuInit, 0);
  CU(cuDeviceGet, &device, index);
  CU(cuDevicePrimaryCtxRetain, &context, device);
  CU(cuCtxSetCurrent, context);
  CU(cuModuleLoadData, &module, kernels);
  CU(cuModuleGetFunction, &empty, module, "empty");
  CU(cuModuleGetFunction, &accumulate, module, "accumulate");
  CU(cuModuleGetFunction, &spin, module, "spin");
  CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  for (int i = 0; i < EVENT_COUNT; i++) CU(cuEventCreate, &events[i], CU_EVENT_DISABLE_TIMING);
  return "the CUDA driver API, waiting in cuStreamSynchronize";
}

void* driver_alloc(MemoryKind kind, size_t bytes) {
  if (kind == PAGE_LOCKED_MEMORY) {
    void* host;
    CU(cuMemHostAlloc, &host, bytes, 0);
    return host;
  }
  CUdeviceptr pointer;
  CU(cuMemAlloc, &pointer, bytes);
  return (void*)pointer;
}

void driver_copy(void* to, const void* from, size_t bytes) {
  CU(cuMemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, stream);
}

static void launch(CUfunction kernel, void** arguments) {
  CU(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}

void driver_launch_empty(void) { launch(empty, NULL); }

void driver_launch_accumulate(void* sum, void* a, void* b, bool with_event) {
  static unsigned next_event;
  launch(accumulate, (void*[]){&sum, &a, &b});
  if (with_event) CU(cuEventRecord, events[next_event++ % EVENT_COUNT], stream);
}

void driver_launch_spin(void* state, unsigned ticks) { launch(spin, (void*[]){&state, &ticks}); }

void driver_finish(void) { CU(cuStreamSynchronize, stream); }

void driver_begin_capture(void) { CU(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL); }

void driver_end_capture(void) {
  CUgraph captured;
  CU(cuStreamEndCapture, stream, &captured);
  if (graph) CU(cuGraphExecDestroy, graph);
  CU(cuGraphInstantiateWithFlags, &graph, captured, 0);
  CU(cuGraphDestroy, captured);
}

void driver_launch_graph(void) { CU(cuGraphLaunch, graph, stream); }
