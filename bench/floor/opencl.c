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
static cl_command_queue queue;
static cl_kernel empty, accumulate, spin;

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
  queue = CREATE(clCreateCommandQueueWithProperties, context, device, NULL);
  cl_program program = CREATE(clCreateProgramWithSource, context, 1, &kernels, NULL);
  CL(clBuildProgram, program, 1, &device, "", NULL, NULL);
  empty = CREATE(clCreateKernel, program, "empty");
  accumulate = CREATE(clCreateKernel, program, "accumulate");
  spin = CREATE(clCreateKernel, program, "spin");
  return "OpenCL, waiting in clFinish";
}

// Shared virtual memory stands for both kinds, as it does in the library.
void* driver_alloc(MemoryKind kind, size_t bytes) {
  (void)kind;
  void* pointer = OPENCL(clSVMAlloc)(context, CL_MEM_READ_WRITE, bytes, 0);
  if (!pointer) fail("clSVMAlloc refused %zu bytes", bytes);
  return pointer;
}

void driver_copy(void* to, const void* from, size_t bytes) {
  CL(clEnqueueSVMMemcpy, queue, CL_FALSE, to, from, bytes, 0, NULL, NULL);
}

static void launch(cl_kernel kernel, cl_event* event) {
  const size_t one = 1;
  CL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &one, &one, 0, NULL, event);
}

void driver_launch_empty(void) { launch(empty, NULL); }

void driver_launch_accumulate(void* sum, void* a, void* b, bool with_event) {
  cl_event event;
  CL(clSetKernelArgSVMPointer, accumulate, 0, sum);
  CL(clSetKernelArgSVMPointer, accumulate, 1, a);
  CL(clSetKernelArgSVMPointer, accumulate, 2, b);
  launch(accumulate, with_event ? &event : NULL);
  if (with_event) CL(clReleaseEvent, event);
}

void driver_launch_spin(void* state, unsigned ticks) {
  CL(clSetKernelArgSVMPointer, spin, 0, state);
  CL(clSetKernelArg, spin, 1, sizeof ticks, &ticks);
  launch(spin, NULL);
}

void driver_finish(void) { CL(clFinish, queue); }

void driver_begin_capture(void) { fail("OpenCL has no graphs"); }
void driver_end_capture(void) { fail("OpenCL has no graphs"); }
void driver_launch_graph(void) { fail("OpenCL has no graphs"); }
