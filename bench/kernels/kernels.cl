// The kernels of every contestant. Each runs as a single thread, so that only the cost round it is measured.

__kernel void empty() {}

__kernel void accumulate(__global int* sum, __global const int* a, __global const int* b) {
  sum[0] += a[0] * b[0];
}

// Lasts `ticks`: nanoseconds on CUDA, elsewhere steps of a loop that cannot be shortened. state[0] counts the runs.
__kernel void spin(__global unsigned int* state, unsigned int ticks) {
#ifdef __CUDACC__
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < ticks);
#else
  unsigned int x = ticks;
  for (unsigned int i = 0; i < ticks; i++) x = (x ^ (x >> 7)) * 2654435761u + i;
  state[1] = x;
#endif
  state[0] += 1;
}
