// CUDA C++ that needs the toolkit's headers or a special launch.

export const TENSOR_CORES = `
  #include <cuda_fp16.h>
  #include <mma.h>
  using namespace nvcuda;
  // One warp multiplies a 16 x K matrix by a K x 16 one.
  template <int K, class Out> __global__ void gemm(Out* c, const half* a, const half* b) {
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> right;
    wmma::fragment<wmma::accumulator, 16, 16, 16, Out> sum;
    wmma::fill_fragment(sum, 0);
    for (int k = 0; k < K; k += 16) {
      wmma::load_matrix_sync(left, a + k, K);
      wmma::load_matrix_sync(right, b + 16 * k, 16);
      wmma::mma_sync(sum, left, right, sum);
    }
    wmma::store_matrix_sync(c, sum, 16, wmma::mem_row_major);
  }
  __global__ void narrow(half* out, const float* in) { out[threadIdx.x] = in[threadIdx.x]; }`;

export const BLOCK_REDUCTION = `
  #include <stdint.h>
  #include <cstdio>
  #include <cfloat>
  #include <cub/cub.cuh>
  #include <cuda_bf16.h>
  __global__ void total(float* out, const int32_t* in, __nv_bfloat16 scale) {
    using Reduce = cub::BlockReduce<int32_t, 128>;
    __shared__ Reduce::TempStorage scratch;
    const int32_t sum = Reduce(scratch).Sum(in[blockIdx.x * 128 + threadIdx.x]);
    if (threadIdx.x == 0) out[blockIdx.x] = fminf(sum * __bfloat162float(scale), FLT_MAX);
  }`;

export const VARIABLES = `
  __constant__ float table[4] = {1, 2, 3, 4};
  namespace stats { __device__ unsigned calls; }
  __global__ void look(float* out) { out[threadIdx.x] = table[threadIdx.x]; atomicAdd(&stats::calls, 1); }`;

export const GROUPS = `
  #include <cooperative_groups.h>
  namespace cg = cooperative_groups;
  __global__ void mirror(unsigned* out, unsigned* scratch) {
    cg::grid_group grid = cg::this_grid();
    scratch[grid.thread_rank()] = grid.thread_rank();
    grid.sync();
    out[grid.thread_rank()] = scratch[grid.size() - 1 - grid.thread_rank()];
  }
  #if __CUDA_ARCH__ >= 900
  __global__ void neighbour(unsigned* out) {
    __shared__ unsigned mine;
    cg::cluster_group cluster = cg::this_cluster();
    mine = blockIdx.x;
    cluster.sync();
    out[blockIdx.x] = *cluster.map_shared_rank(&mine, (cluster.block_rank() + 1) % cluster.num_blocks());
    cluster.sync();
  }
  #endif`;
