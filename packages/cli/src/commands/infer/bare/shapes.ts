import type { DeviceBuffer } from 'gpu-streams';
import type { TensorInfo } from 'gpu-streams/models';
import { formatShape } from '../../../text.js';

export type Shape = readonly (number | null)[];

/** NaN if an axis is free. */
export const product = (shape: Shape): number =>
  shape.reduce((count: number, size) => count * (size ?? Number.NaN), 1);

export function describePort({ dtype, shape }: TensorInfo): string {
  return shape ? `samples of ${dtype} ${formatShape(shape.slice(1))}` : `${dtype}`;
}

/** The shape in which a model takes a sample. Axes of size 1 may come or go, and a sample may be made flat. */
export function shapeFor(sample: Shape, wanted: Shape): Shape | undefined {
  const agree = (sizes: Shape) => wanted.every((size, i) => size === null || (sizes[i] ?? size) === size);
  if (sample.length === wanted.length && agree(sample)) return sample.map((size, i) => wanted[i] ?? size);
  if (sample[0] === null) return undefined;
  if (wanted.length === 1 && wanted[0] === product(sample)) return wanted;
  const rest = sample.filter((size) => size !== 1);
  const sizes = wanted.map((size) => (size === 1 ? 1 : (rest.shift() ?? 1)));
  return rest.length === 0 && agree(sizes) ? sizes : undefined;
}

/** `(x / range - mean) / std`. The channels are the first axis, or else the last. */
export function scalingOf(
  shape: Shape,
  range: number,
  mean = [0],
  std = [1],
): Record<'channels' | 'stride', number> & Record<'mean' | 'std', number[]> {
  const channels = Math.max(mean.length, std.length);
  const stride = shape[0] === channels ? product(shape.slice(1)) : 1;
  const isChannels = channels === 1 || shape[0] === channels || shape.at(-1) === channels;
  if (!isChannels || [mean, std].some(({ length }) => length > 1 && length < channels))
    throw new Error(`--mean and --std need one value, or one for each channel of ${formatShape(shape)}`);
  if (std.includes(0) || range === 0) throw new Error('--std and --divide cannot be 0');
  return { channels, stride, mean: mean.map((each) => each * range), std: std.map((each) => each * range) };
}

/**
 * A constant's free axis has the size of the one with its name in another input. Failing that, the first is the batch,
 * and the others are as the main input's last ones, as for a mask of a picture's pixels.
 */
export function shapeOfConstant(
  port: TensorInfo,
  count: number,
  fed: ReadonlyMap<TensorInfo, DeviceBuffer>,
): number[] {
  const [{ shape: main }] = [...fed.values()] as [DeviceBuffer];
  const named = new Map(
    [...fed].flatMap(([{ axes }, { shape }]) => (axes ?? []).map((axis, i) => [axis, shape[i]] as const)),
  );
  named.delete(null);
  const wanted = port.shape ?? (count > 1 ? [count] : main);
  const shape = wanted.map(
    (size, i) =>
      size ?? named.get(port.axes?.[i] ?? null) ?? (i === 0 ? main[0] : main.at(i - wanted.length)) ?? 1,
  );
  if (count === 1 || count === product(shape) || count === product(shape.slice(1))) return shape;
  throw new Error(
    `The model's input ${port.name} has the shape ${formatShape(shape)}, but --const gives it ${count} values`,
  );
}
