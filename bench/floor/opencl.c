// The floor on OpenCL, with shared virtual memory. `kernels` is source text.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <string.h>

#include "driver.h"

#define OPENCL(name) FUNCTION("libOpenCL.so.1", name)

#define CL(name, ...) check(#name, OPENCL(name)(__VA_ARGS__))

// For the functions that return an object, and their status through a last parameter.
#define CREATE(name, ...)                                    \
  ({                                                         \
    cl_int status;                                           \
    __auto_type object = OPENCL(name)(__VA_ARGS__, &status); \
    check(#name, status);                                    \
    object;                                                  \
  })

enum { MOST_LISTED = 16 };

static cl_context context;
static cl_command_queue queues[STREAM_COUNT], queue;
static cl_kernel functions[KERNEL_COUNT];

static void check(const char* name, cl_int status) {
  if (status != CL_SUCCESS) fail("%s gave %d", name, status);
}

static cl_device_id find_device(const char* wanted) {
  cl_platform_id platforms[MOST_LISTED];
  cl_uint platform_count;
  CL(clGetPlatformIDs, MOST_LISTED, platforms, &platform_count);
  for (cl_uint p = 0; p < platform_count && p < MOST_LISTED; p++) {
    cl_device_id devices[MOST_LISTED];
    cl_uint count = 0;  // Stays 0 for a platform without devices, which is an error to OpenCL.
    OPENCL(clGetDeviceIDs)(platforms[p], CL_DEVICE_TYPE_ALL, MOST_LISTED, devices, &count);
    for (cl_uint d = 0; d < count && d < MOST_LISTED; d++) {
      char name[1024];
      CL(clGetDeviceInfo, devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
      if (strstr(name, wanted)) return devices[d];
    }
  }
  fail("no OpenCL device has that name");
}

const char* driver_open(int index, const char* name, const char* kernels) {
  (void)index;
  cl_device_id device = find_device(name);
  context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
  for (int i = 0; i < STREAM_COUNT; i++)
    queues[i] = CREATE(clCreateCommandQueueWithProperties, context, device, NULL);
  queue = queues[0];
  cl_program program = CREATE(clCreateProgramWithSource, context, 1, &kernels, NULL);
  CL(clBuildProgram, program, 1, &device, "", NULL, NULL);
  for (int i = 0; i < KERNEL_COUNT; i++) functions[i] = CREATE(clCreateKernel, program, KERNELS[i].name);
  return "OpenCL, blocking in clFinish or sleeping in clWaitForEvents";
}

// Shared virtual memory stands for both kinds, as it does in the library.
void* driver_alloc(MemoryKind kind, size_t bytes) {
  (void)kind;
  void* pointer = OPENCL(clSVMAlloc)(context, CL_MEM_READ_WRITE, bytes, 0);
  if (!pointer) fail("clSVMAlloc refused %zu bytes", bytes);
  return pointer;
}

void driver_use_stream(int index) {
  CL(clFlush, queue);
  queue = queues[index];
}

void driver_copy(void* to, const void* from, size_t bytes) {
  CL(clEnqueueSVMMemcpy, queue, CL_FALSE, to, from, bytes, 0, NULL, NULL);
}

static void launch(Kernel kernel, size_t threads, size_t block, void** arguments, cl_event* event) {
  const int pointers = KERNELS[kernel].pointers;
  for (int i = 0; i < pointers; i++)
    CL(clSetKernelArgSVMPointer, functions[kernel], i, *(void**)arguments[i]);
  for (int i = pointers; i < pointers + KERNELS[kernel].words; i++) {
    CL(clSetKernelArg, functions[kernel], i, sizeof(cl_uint), arguments[i]);
  }
  CL(clEnqueueNDRangeKernel, queue, functions[kernel], 1, NULL, &threads, &block, 0, NULL, event);
}

void driver_launch(Kernel kernel, unsigned grid, unsigned block, void** arguments) {
  launch(kernel, (size_t)grid * block, block, arguments, NULL);
}

void driver_launch_with_event(Kernel kernel, void** arguments) {
  cl_event event;
  launch(kernel, 1, 1, arguments, &event);
  CL(clReleaseEvent, event);
}

void driver_finish(void) { CL(clFinish, queue); }

void driver_sleep(void) {
  cl_event event;
  CL(clEnqueueMarkerWithWaitList, queue, 0, NULL, &event);
  CL(clWaitForEvents, 1, &event);
  CL(clReleaseEvent, event);
}

void driver_begin_capture(void) { fail("OpenCL has no graphs"); }
void driver_end_capture(void) { fail("OpenCL has no graphs"); }
void driver_launch_graph(void) { fail("OpenCL has no graphs"); }

void driver_fold_launch(Kernel kernel, void** arguments) {
  (void)kernel, (void)arguments;
  fail("OpenCL has no graphs");
}
