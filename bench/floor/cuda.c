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

static CUstream streams[STREAM_COUNT], stream;
static CUfunction functions[KERNEL_COUNT];
static CUevent events[EVENT_COUNT], blocking_event;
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
  for (int i = 0; i < KERNEL_COUNT; i++) CU(cuModuleGetFunction, &functions[i], module, KERNELS[i].name);
  for (int i = 0; i < STREAM_COUNT; i++) CU(cuStreamCreate, &streams[i], CU_STREAM_NON_BLOCKING);
  stream = streams[0];
  CU(cuEventCreate, &blocking_event, CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC);
  for (int i = 0; i < EVENT_COUNT; i++) CU(cuEventCreate, &events[i], CU_EVENT_DISABLE_TIMING);
  return "the CUDA driver API, blocking in cuStreamSynchronize or sleeping on a blocking-sync event";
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

void driver_use_stream(int index) { stream = streams[index]; }

void driver_copy(void* to, const void* from, size_t bytes) {
  CU(cuMemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, stream);
}

void driver_launch(Kernel kernel, unsigned grid, unsigned block, void** arguments) {
  CU(cuLaunchKernel, functions[kernel], grid, 1, 1, block, 1, 1, 0, stream, arguments, NULL);
}

void driver_launch_with_event(Kernel kernel, void** arguments) {
  static unsigned next_event;
  driver_launch(kernel, 1, 1, arguments);
  CU(cuEventRecord, events[next_event++ % EVENT_COUNT], stream);
}

void driver_finish(void) { CU(cuStreamSynchronize, stream); }

void driver_sleep(void) {
  CU(cuEventRecord, blocking_event, stream);
  CU(cuEventSynchronize, blocking_event);
}

void driver_begin_capture(void) { CU(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL); }

void driver_end_capture(void) {
  CUgraph captured;
  CU(cuStreamEndCapture, stream, &captured);
  if (graph) CU(cuGraphExecDestroy, graph);
  CU(cuGraphInstantiateWithFlags, &graph, captured, 0);
  CU(cuGraphDestroy, captured);
}

void driver_launch_graph(void) { CU(cuGraphLaunch, graph, stream); }

void driver_fold_launch(Kernel kernel, void** arguments) {
  static CUgraphExec chain;
  static CUgraphNode nodes[GRAPH_CHAIN];
  static int next;
  const CUDA_KERNEL_NODE_PARAMS launch = {.func = functions[kernel],
                                          .gridDimX = 1,
                                          .gridDimY = 1,
                                          .gridDimZ = 1,
                                          .blockDimX = 1,
                                          .blockDimY = 1,
                                          .blockDimZ = 1,
                                          .kernelParams = arguments};
  if (!chain) {
    CUgraph model;  // Never destroyed, since its nodes name those of `chain`.
    CU(cuGraphCreate, &model, 0);
    for (int i = 0; i < GRAPH_CHAIN; i++) {
      CU(cuGraphAddKernelNode, &nodes[i], model, i ? &nodes[i - 1] : NULL, i ? 1 : 0, &launch);
    }
    CU(cuGraphInstantiateWithFlags, &chain, model, 0);
  }
  CU(cuGraphExecKernelNodeSetParams, chain, nodes[next], &launch);
  next = (next + 1) % GRAPH_CHAIN;
  if (next == 0) CU(cuGraphLaunch, chain, stream);
}
