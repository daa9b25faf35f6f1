// Put before kernels.cl, this makes it CUDA C++, so that on CUDA every contestant runs the same code.
#define __kernel extern "C" __global__
#define __global
#define get_global_id(axis) (blockIdx.x * blockDim.x + threadIdx.x)
