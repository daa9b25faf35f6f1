import type { DeviceBuffer, Stream } from 'gpu-streams';
import { checkOptions } from '#support';
import { type Context, floatsLike, type IntoOptions } from './call.js';
import { CODES, forEachDType, MAX_BLOCK } from './prelude.js';

const SIGNATURE = ['out void*', 'const void*', 'u32', 'i32'] as const;

/** The kernels of an operation in which a group of work-items maps one row, which starts at `row`, to one as long. */
export const rowKernels = (name: string, body: string) =>
  forEachDType(
    name,
    `(__global void* y, __global const void* x, uint width, int yType) {
      __local float room[${MAX_BLOCK}];
      const size_t row = get_group_id(0) * (size_t)width;
      const uint lane = get_local_id(0), lanes = get_local_size(0);
      ${body.replaceAll('EACH_VALUE', '\n#pragma unroll 8\nfor (uint i = lane; i < width; i += lanes)')}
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
  const size = { grid: width && rows, block: context.block(kernel, width / 4) };
  return context.output({ into, allowed: floatsLike(x), shape: x.shape, others: [x] }, (y) =>
    stream.launch(kernel, size, [y, x, width, CODES[y.dtype]]),
  );
}
