// The kernels of every contestant. All but `scramble` run as one thread, so that only the cost of launching counts.

__kernel void empty() {}

__kernel void accumulate(__global int* sum, __global const int* a, __global const int* b) {
  sum[0] += a[0] * b[0];
}

// These two take turns. The result changes if a launch is lost, out of order or given another launch's scalar.
__kernel void step_add(__global unsigned int* x, __global const int* a, __global const int* b, unsigned int k) {
  x[0] = x[0] * b[0] + a[0] + k;
}

__kernel void step_xor(__global unsigned int* x, __global const int* a, __global const int* b, unsigned int k) {
  x[0] = (x[0] ^ k) * b[0] + a[0];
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

// It fills the device, so two chunks' kernels gain nothing by running together: only copies can overlap it.
__kernel void scramble(__global unsigned int* words, unsigned int n, unsigned int key, unsigned int rounds) {
  unsigned int i = get_global_id(0);
  if (i >= n) return;
  unsigned int x = words[i] + key;
  for (unsigned int round = 0; round < rounds; round++) x = (x ^ (x >> 7)) * 2654435761u;
  words[i] = x;
}
