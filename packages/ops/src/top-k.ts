import type { DeviceBuffer, Stream } from 'gpu-streams';
import { checkInteger, checkKeys, checkOptions } from '#support';
import { type Context, type FloatDType, floatsLike, nextPowerOfTwo } from './call.js';
import { CODES, forEachDType } from './prelude.js';

/** The greatest values of each row, best first. */
export interface TopK<D extends FloatDType = FloatDType> {
  /** Those values. */
  values: DeviceBuffer<D>;
  /** Where each is in its row. */
  indices: DeviceBuffer<'i32'>;
}

/** The options of `ops.topK`. */
export interface TopKOptions<D extends FloatDType = FloatDType> {
  /** Buffers to fill in place of new ones. They have the result's shape, and overlap no other. */
  into?: TopK<D> | undefined;
}

/** How many candidates one group of work-items chooses from. */
const SLICE = 2048;
const MAX_K = SLICE / 2;
const SIGNATURE = [
  'out void*',
  'out void*',
  'const void*',
  'const u64*',
  'u32',
  'u32',
  'u32',
  'i32',
] as const;

// A tournament: in each round, every slice of a row keeps its k best keys, until one slice is left. A key is a value's
// rank above its inverted index, so that no two are equal. A slice sorts runs of at least k keys by a bitonic network, and
// then merges pairs of runs, of which it keeps the better half.
export const TOP_K = `
  ulong key_of(float value, uint index) {
    const uint bits = value == 0 ? 0 : as_uint(value);
    return (ulong)(isnan(value) ? ~0u : bits >> 31 ? ~bits : bits | 1u << 31) << 32 | ~index;
  }

  void order(__local ulong* keys, uint first, uint second) {
    const ulong a = keys[first], b = keys[second];
    keys[first] = max(a, b);
    keys[second] = min(a, b);
  }

  // Leaves the best keys at the start, in order. The run and the size are powers of two.
  void keep_best(__local ulong* keys, uint size, uint run) {
    const uint lane = get_local_id(0), lanes = get_local_size(0);
    for (uint length = 2; length <= size; length *= 2) {
      // Past the length of a run, only the first run of each stretch of that length is kept.
      const uint kept = min(length, run), shift = 31 - clz(kept), span = min(length / 2, run);
      const uint stretches = size >> (31 - clz(length)), pairs = stretches * kept / 2;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (uint i = lane; i < stretches * span; i += lanes) {
        const uint start = (i >> (31 - clz(span))) * length, at = i & (span - 1);
        order(keys, start + at, start + length / 2 + span - 1 - at);
      }
      for (uint gap = length > run ? run / 2 : length / 4; gap > 0; gap /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = lane; i < pairs; i += lanes) {
          const uint place = 2 * i - (i & (gap - 1)), at = (place >> shift) * length + (place & (kept - 1));
          order(keys, at, at + gap);
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  ${forEachDType(
    'top_k',
    `(__global void* best, __global void* indices, __global const void* x, __global const ulong* candidates,
      uint width, uint count, uint k, int yType) {
      __local ulong keys[${SLICE}];
      const uint lane = get_local_id(0), lanes = get_local_size(0), slices = (count + ${SLICE - 1}) / ${SLICE};
      const uint group = get_group_id(0), first = group % slices * ${SLICE}, run = k > 1 ? 1u << (32 - clz(k - 1)) : 1;
      const size_t row = group / slices;
      const uint own = min(count - first, ${SLICE}u), size = max(own > 1 ? 1u << (32 - clz(own - 1)) : 1u, run);
      for (uint i = lane; i < size; i += lanes) {
        if (i >= own) keys[i] = 0;
        else if (candidates) keys[i] = candidates[row * count + first + i];
        else keys[i] = key_of(load(x, row * width + first + i, TYPE), first + i);
      }
      keep_best(keys, size, run);
      for (uint i = lane; i < k; i += lanes) {
        const size_t at = (size_t)group * k + i;
        const uint index = ~(uint)keys[i];
        if (slices > 1) ((__global ulong*)best)[at] = keys[i];
        else {
          store(best, at, yType, load(x, row * width + index, TYPE));
          ((__global uint*)indices)[at] = index;
        }
      }
    }`,
  )}`;

export function topK(
  context: Context,
  stream: Stream,
  x: DeviceBuffer,
  k: number,
  options?: TopKOptions,
): TopK {
  const { into } = checkOptions('topK', options, ['into']);
  if (into !== undefined) checkKeys('into', into, ['values', 'indices']);
  const { rows, width } = context.rowsOf('topK', stream, 'x', x);
  checkInteger('k', k, 1, Math.min(width, MAX_K));
  const kernel = context.kernel(`top_k_${x.dtype}`, SIGNATURE);

  /** Queues the rounds from one with `count` candidates in each row on. */
  const play = (
    values: DeviceBuffer,
    indices: DeviceBuffer,
    candidates: DeviceBuffer<'u64'> | null,
    count: number,
  ) => {
    const slices = Math.ceil(count / SLICE);
    const work = Math.min(nextPowerOfTwo(count), SLICE) / (rows * slices > 512 ? 8 : 2);
    const size = { grid: rows * slices, block: context.block(kernel, work) };
    const numbers = [width, count, k, CODES[values.dtype]] as const;
    if (slices === 1) return void stream.launch(kernel, size, [values, indices, x, candidates, ...numbers]);
    using winners = context.device.alloc('u64', rows * slices * k);
    stream.launch(kernel, size, [winners, null, x, candidates, ...numbers]);
    play(values, indices, winners, slices * k);
  };

  const shape = x.shape.with(-1, k);
  let indices: DeviceBuffer<'i32'> | undefined;
  const output = { name: 'into.values', into: into?.values, allowed: floatsLike(x), shape, others: [x] };
  const values = context.output<FloatDType>(output, (best) => {
    const other = {
      name: 'into.indices',
      into: into?.indices,
      allowed: ['i32'] as const,
      shape,
      others: [x, best],
    };
    indices = context.output<'i32'>(other, (places) => play(best, places, null, width));
  });
  return { values, indices: indices as DeviceBuffer<'i32'> };
}
