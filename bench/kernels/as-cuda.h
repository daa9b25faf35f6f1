// Put before kernels.cl, this makes it CUDA C++ for the contestants that do not take OpenCL C.
#define __kernel extern "C" __global__
#define __global
