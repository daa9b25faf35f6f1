import type { DeviceBuffer, Stream } from 'gpu-streams';
import { checkOptions } from '#support';
import { type Context, floatsLike, type IntoOptions } from './call.js';
import { CODES, forEachDType, MAX_BLOCK } from './prelude.js';

const SIGNATURE = ['out void*', 'const void*', 'u32', 'i32'] as const;

/**
 * A loop over a work-item's part of the row, eight `values` at a time, so that their loads are in flight together. Those
 * past the row's end are `padding`, and value `j` is the row's `first + j * lanes`.
 */
export const eachEight = (padding: string, body: string) => `
  for (uint first = lane; first < width; first += 8 * lanes) {
    float values[8];
    for (uint j = 0; j < 8; j++) values[j] = first + j * lanes < width ? load(x, row + first + j * lanes, TYPE) : ${padding};
    ${body}
  }`;

/** A loop that stores `result`, an expression of each `value`. */
export const storeEach = (result: string) =>
  eachEight(
    '0',
    `for (uint j = 0; j < 8; j++) {
      const float value = values[j];
      if (first + j * lanes < width) store(y, row + first + j * lanes, yType, ${result});
    }`,
  );

/** The kernels of an operation in which a group of work-items maps one row, which starts at `row`, to one as long. */
export const rowKernels = (name: string, body: string) =>
  forEachDType(
    name,
    `(__global void* restrict y, __global const void* restrict x, uint width, int yType) {
      __local float room[${MAX_BLOCK}];
      const size_t row = get_group_id(0) * (size_t)width;
      const uint lane = get_local_id(0), lanes = get_local_size(0);
      ${body}
    }`,
  );

export function mapRows(
  context: Context,
  name: string,
  stream: Stream,
  x: DeviceBuffer,
  options?: IntoOptions,
): DeviceBuffer {
  const { into } = checkOptions(name, options, ['into']);
  const { rows, width } = context.rowsOf(name, stream, 'x', x);
  const kernel = context.kernel(`${name}_${x.dtype}`, SIGNATURE);
  const size = { grid: width && rows, block: context.block(kernel, width / 8) };
  return context.output({ into, allowed: floatsLike(x), shape: x.shape, others: [x] }, (y) =>
    stream.launch(kernel, size, [y, x, width, CODES[y.dtype]]),
  );
}
