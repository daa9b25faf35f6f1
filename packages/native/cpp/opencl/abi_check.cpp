// Compiles to nothing. Where the Khronos headers are present, it proves api.h right.

#include "opencl/api.h"
#include "runtime/abi.h"

#if __has_include(<CL/cl_ext.h>)
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <CL/cl_icd.h>

#define X(name, official, value) static_assert(gpu::opencl::name == official, #official);
GPU_OPENCL_ERRORS(X)
GPU_OPENCL_CONSTANTS(X)
#undef X

#define X(result, name, ...) GPU_CHECK_ENTRY(gpu::opencl::Api, name)
GPU_OPENCL_ENTRIES(X)
#undef X

#define X(name, index) static_assert(offsetof(cl_icd_dispatch, name) == index * sizeof(void*), #name);
GPU_OPENCL_DISPATCH(X)
#undef X

#endif
