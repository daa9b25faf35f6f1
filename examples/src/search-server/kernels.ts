/** Queries that one thread scores together, so that each stored vector is read once for all of them. */
export const TILE = 8;
/** Threads in a block of `keep_best`. */
export const BLOCK = 128;
/** Candidates that one block of `keep_best` chooses from. */
export const SLICE = 4096;

export const SOURCE = `
  #define TAKEN (-2.0f) // Below every cosine.

  // The vectors are stored a dimension at a time, so that neighbouring threads read neighbouring words.
  __kernel void score(__global float* scores, __global const float* vectors, __global const float* queries,
                      uint rows, uint dimensions) {
    size_t row = get_global_id(0), first = get_global_id(1) * ${TILE};
    if (row >= rows) return;
    float sums[${TILE}] = {0.0f};
    for (size_t d = 0; d < dimensions; d++) {
      float value = vectors[d * rows + row];
      for (uint q = 0; q < ${TILE}; q++) sums[q] += value * queries[(first + q) * dimensions + d];
    }
    for (uint q = 0; q < ${TILE}; q++) scores[(first + q) * rows + row] = sums[q];
  }

  // Each block moves the k best of one slice of one query's candidates to the output, best first.
  __kernel void keep_best(__global float* out_scores, __global uint* out_ids, __global float* scores,
                          __global const uint* ids, uint count, uint id_pitch, uint k) {
    __local float lead[${BLOCK}];
    __local uint lead_at[${BLOCK}];
    uint lane = get_local_id(0), first = get_group_id(0) * ${SLICE};
    uint end = count - first < ${SLICE} ? count : first + ${SLICE};
    size_t query = get_group_id(1), base = query * count;
    size_t out = (query * get_num_groups(0) + get_group_id(0)) * k;

    for (uint rank = 0; rank < k; rank++) {
      float best = TAKEN;
      uint best_at = first;
      for (uint i = first + lane; i < end; i += ${BLOCK}) {
        if (scores[base + i] > best) { best = scores[base + i]; best_at = i; }
      }
      lead[lane] = best;
      lead_at[lane] = best_at;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (uint gap = ${BLOCK / 2}; gap > 0; gap /= 2) {
        if (lane < gap && lead[lane + gap] > lead[lane]) {
          lead[lane] = lead[lane + gap];
          lead_at[lane] = lead_at[lane + gap];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
      }
      if (lane == 0) {
        out_scores[out + rank] = lead[0];
        out_ids[out + rank] = ids[query * id_pitch + lead_at[0]];
        scores[base + lead_at[0]] = TAKEN;
      }
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
  }`;
