/** Queries that one thread scores together, so that each stored vector is read once for all of them. */
export const TILE = 8;

export const SOURCE = `
  // The vectors are stored a dimension at a time, so that neighbouring threads read neighbouring words.
  __kernel void score(__global float* scores, __global const float* vectors, __global const float* queries,
                      uint rows, uint dimensions) {
    size_t row = get_global_id(0), first = get_global_id(1) * ${TILE};
    float sums[${TILE}] = {0.0f};
    for (size_t d = 0; d < dimensions; d++) {
      float value = vectors[d * rows + row];
      for (uint q = 0; q < ${TILE}; q++) sums[q] += value * queries[(first + q) * dimensions + d];
    }
    for (uint q = 0; q < ${TILE}; q++) scores[(first + q) * rows + row] = sums[q];
  }`;
