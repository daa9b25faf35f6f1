import { type DeviceBuffer, dtypes, type Stream } from 'gpu-streams';
import { checkChoice, checkOptions, expectation } from '#support';
import { type Context, floatsLike, type IntoOptions } from './call.js';
import { CODES, forEachDType, MAX_BLOCK } from './prelude.js';

/** Of the tokens that count: their mean, the first, the maximum of each value, or the last. */
export type Pooling = 'mean' | 'cls' | 'max' | 'last';

const POOLINGS: readonly Pooling[] = ['mean', 'cls', 'max', 'last'];
const INTEGERS = ['u8', 'i8', 'u16', 'i16', 'u32', 'i32', 'u64', 'i64'] as const;
const SIGNATURE = ['out void*', 'const void*', 'const void*', 'u32', 'u32', 'i32', 'i32', 'i32'] as const;

// A group takes some columns of one sequence. Its first axis is those columns, and its second shares out the tokens.
export const POOL_TOKENS = `
  enum { MEAN, CLS, MAX, LAST };

  int counts(__global const void* mask, size_t i, int bytes) {
    if (bytes == 8) return ((__global const ulong*)mask)[i] != 0;
    if (bytes == 4) return ((__global const uint*)mask)[i] != 0;
    return bytes == 2 ? ((__global const ushort*)mask)[i] != 0 : ((__global const uchar*)mask)[i] != 0;
  }

  float pool(float pooled, float value, int pooling) {
    return pooling == MEAN ? pooled + value : value > pooled || isnan(value) ? value : pooled;
  }

  ${forEachDType(
    'pool_tokens',
    `(__global void* y, __global const void* states, __global const void* mask, uint tokens, uint width,
      int maskBytes, int pooling, int yType) {
      __local float values[${MAX_BLOCK}];
      __local uint marks[${MAX_BLOCK}];
      const uint columns = get_local_size(0), shares = get_local_size(1), groups = (width + columns - 1) / columns;
      const size_t sequence = get_group_id(0) / groups, first = sequence * tokens;
      const uint column = min((uint)(get_group_id(0) % groups * columns + get_local_id(0)), width - 1);
      const int picks = pooling == CLS || pooling == LAST;

      // The mark is the number of tokens that count, or else the highest for the token to pick. It is 0 if none counts.
      float pooled = pooling == MAX ? -INFINITY : 0;
      uint mark = 0;
      #ifdef ON_CUDA
      #pragma unroll 4
      #endif
      for (uint token = get_local_id(1); token < tokens; token += shares) {
        const float value = picks ? 0 : load(states, (first + token) * width + column, TYPE);
        if (!counts(mask, first + token, maskBytes)) continue;
        pooled = pool(pooled, value, pooling);
        mark = !picks ? mark + 1 : max(mark, pooling == CLS ? tokens - token : token + 1);
      }
      const uint at = get_local_id(1) * columns + get_local_id(0);
      values[at] = pooled;
      marks[at] = mark;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (at >= columns) return;

      for (uint other = at + columns; other < shares * columns; other += columns) {
        pooled = pool(pooled, values[other], pooling);
        mark = picks ? max(mark, marks[other]) : mark + marks[other];
      }
      if (mark == 0) pooled = 0;
      else if (picks) pooled = load(states, (first + (pooling == CLS ? tokens - mark : mark - 1)) * width + column, TYPE);
      else if (pooling == MEAN) pooled /= mark;
      store(y, sequence * width + column, yType, pooled);
    }`,
  )}`;

export function poolTokens(
  context: Context,
  stream: Stream,
  states: DeviceBuffer,
  mask: DeviceBuffer,
  pooling: Pooling,
  options?: IntoOptions,
): DeviceBuffer {
  const { into } = checkOptions('poolTokens', options, ['into']);
  const { width } = context.rowsOf('poolTokens', stream, 'states', states);
  checkChoice('the dtype of mask', context.input('poolTokens', stream, 'mask', mask).dtype, INTEGERS);
  const mode = POOLINGS.indexOf(checkChoice('pooling', pooling, POOLINGS));
  const [sequences = 0, tokens = 0] = states.shape;
  if (states.shape.length !== 3)
    throw new RangeError(expectation('the shape of states', '[sequences, tokens, width]', states.shape));
  if (mask.shape.length !== 2 || mask.shape[0] !== sequences || mask.shape[1] !== tokens)
    throw new RangeError(expectation('the shape of mask', `[${sequences}, ${tokens}]`, mask.shape));

  const kernel = context.kernel(`pool_tokens_${states.dtype}`, SIGNATURE);
  const block = context.block(kernel, 32 * Math.ceil(tokens / 16));
  const columns = block < 32 ? block / 2 : 32;
  const size = { grid: sequences * Math.ceil(width / columns), block: [columns, block / columns] } as const;
  const output = { into, allowed: floatsLike(states), shape: [sequences, width], others: [states, mask] };
  return context.output(output, (y) =>
    stream.launch(kernel, size, [
      y,
      states,
      mask,
      tokens,
      width,
      dtypes[mask.dtype].bytes,
      mode,
      CODES[y.dtype],
    ]),
  );
}
