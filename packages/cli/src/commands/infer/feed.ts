import type { Device, DeviceBuffer, DType, Stream } from 'gpu-streams';
import type { Batch } from 'gpu-streams/data';
import type { Model, TensorInfo } from 'gpu-streams/models';
import { loadOps } from 'gpu-streams/ops';
import { formatShape } from '../../text.js';
import type { Input } from './input.js';
import type { Link } from './links.js';
import { isFloat } from './links.js';
import type { InferOptions } from './options.js';

type Shape = readonly (number | null)[];
type Buffers = Record<string, DeviceBuffer>;
type DeviceBatch = Batch<Buffers, Device>;

const product = (shape: Shape) => shape.reduce((count: number, size) => count * (size ?? Number.NaN), 1);

/** Checks that the data fit the model. `feed` turns a batch into the model's inputs, by name. */
export async function createFeeder(model: Model, input: Input, options: InferOptions) {
  const { min, max } = model.batchSizes;
  if (min > max || model.inputs.some(({ shape }) => shape?.length === 0))
    throw new Error("The model's inputs do not all start with an axis for the batch");
  if ((options.batchSize ?? 0) > max)
    throw new Error(`The model takes batches of at most ${max}, but --batch-size is ${options.batchSize}`);
  if (options.length && input.links.every(({ field }) => field.shape[0] !== null))
    throw new Error('--length is only for lists of varying length');
  const feeds = await Promise.all(input.links.map((link) => createFeed(model, input, link, options)));
  return {
    defaultBatchSize: Math.min(Math.max(model.device.info.kind === 'gpu' ? 256 : 32, min), max),
    descriptions: feeds.map(({ description }) => description),
    async feed(batch: DeviceBatch, stream: Stream): Promise<Buffers> {
      return Object.fromEntries(await Promise.all(feeds.map(({ feed }) => feed(batch, stream))));
    },
  };
}

async function createFeed(
  model: Model,
  input: Input,
  { port, name, isMask, field }: Link,
  options: InferOptions,
) {
  const dtype = port.dtype as DType;
  const what = isMask ? `the mask of ${name}` : name;
  const misfit = (reason: string) =>
    new Error(`The model's input ${port.name} takes ${describePort(port)}, but ${what} ${reason}`);

  const isList = field.shape[0] === null;
  const shape = shapeFor(field.shape, port.shape?.slice(1) ?? field.shape);
  if (!shape) throw misfit(`has samples of ${formatShape(field.shape)}`);
  if (isList && options.length && (shape[0] ?? options.length) !== options.length)
    throw misfit(`is padded to --length ${options.length}`);
  const paddedLength = isList ? (shape[0] ?? options.length) : undefined;

  // Pictures from files arrive normalised.
  const { mean, std } = port === model.inputs[0] && !input.paths ? options : ({} as InferOptions);
  if ((mean || std) && !isFloat(dtype)) throw misfit('is normalised by --mean and --std');
  const isPixels =
    field.dtype === 'u8' && isFloat(dtype) && !isList && Boolean(mean || std || field.shape[1]);
  const scaling = isPixels || mean || std ? scalingOf(shape, isPixels ? 255 : 1, mean, std) : undefined;
  const ops = (scaling || field.dtype !== dtype) && (await loadOps(model.device));

  async function feed(batch: DeviceBatch, stream: Stream): Promise<[string, DeviceBuffer]> {
    let values = isMask ? maskOf(batch, name, stream) : (batch.data[name] as DeviceBuffer);
    if (ops) {
      const converted = batch.alloc(dtype, values.shape);
      const { channels = 1, stride = 1, ...numbers } = scaling ?? {};
      const byChannel = [values.length / channels / stride, channels, stride];
      using misfits = model.device.alloc('u32', 1);
      ops.convert(stream, values.reshape(byChannel), dtype, {
        ...numbers,
        axis: 1,
        misfits,
        into: converted.reshape(byChannel),
      });
      if ((await stream.read(misfits))[0])
        throw misfit(
          `has a value that is no ${dtype} in rows ${batch.indices[0]} to ${batch.indices.at(-1)}`,
        );
      values = converted;
    }
    if (paddedLength && (values.shape[1] as number) > paddedLength) {
      const row =
        batch.indices[(batch.lengths[name] as Int32Array).findIndex((length) => length > paddedLength)];
      throw misfit(`is longer than ${paddedLength} in row ${row}`);
    }
    const row = (shape as Shape).map((size) => size ?? paddedLength ?? (values.shape[1] as number));
    return [port.name, pad(batch, stream, values, [Math.max(batch.size, model.batchSizes.min), ...row])];
  }

  const steps = [isPixels && 'divided by 255', (mean || std) && 'normalised'].filter(Boolean);
  const source = [`${what} (${field.dtype} ${formatShape(field.shape)})`, ...steps].join(', ');
  return { feed, description: `${source} as ${port.name} (${dtype} ${formatShape(shape)})` };
}

function describePort({ dtype, shape }: TensorInfo): string {
  return shape ? `samples of ${dtype} ${formatShape(shape.slice(1))}` : `${dtype}`;
}

/** The shape in which a model takes a sample. Axes of size 1 may come or go, and a sample may be made flat. */
function shapeFor(sample: Shape, wanted: Shape): Shape | undefined {
  const agree = (sizes: Shape) => wanted.every((size, i) => size === null || (sizes[i] ?? size) === size);
  if (sample.length === wanted.length && agree(sample)) return sample.map((size, i) => wanted[i] ?? size);
  if (sample[0] === null) return undefined;
  if (wanted.length === 1 && wanted[0] === product(sample)) return wanted;
  const rest = sample.filter((size) => size !== 1);
  const sizes = wanted.map((size) => (size === 1 ? 1 : (rest.shift() ?? 1)));
  return rest.length === 0 && agree(sizes) ? sizes : undefined;
}

/** `(x / range - mean) / std`. The channels are the first axis, or else the last. */
function scalingOf(shape: Shape, range: number, mean = [0], std = [1]) {
  const channels = Math.max(mean.length, std.length);
  const stride = shape[0] === channels ? product(shape.slice(1)) : 1;
  const isChannels = channels === 1 || shape[0] === channels || shape.at(-1) === channels;
  if (!isChannels || [mean, std].some(({ length }) => length > 1 && length < channels))
    throw new Error(`--mean and --std need one value, or one for each channel of ${formatShape(shape)}`);
  if (std.includes(0)) throw new Error('--std cannot be 0');
  return { channels, stride, mean: mean.map((each) => each * range), std: std.map((each) => each * range) };
}

/** 1 for each item of a list, and 0 for its padding. */
function maskOf(batch: DeviceBatch, name: string, stream: Stream): DeviceBuffer {
  const longest = batch.data[name]?.shape[1] as number;
  const values = new Uint8Array(batch.size * longest);
  for (const [row, length] of (batch.lengths[name] as Int32Array).entries())
    values.fill(1, row * longest, row * longest + length);
  const mask = batch.alloc('u8', [batch.size, longest]);
  stream.write(mask, values);
  return mask;
}

/** Gives a batch the shape that the model takes, with zeros in any further rows and at the end of each row. */
function pad(batch: DeviceBatch, stream: Stream, values: DeviceBuffer, shape: number[]): DeviceBuffer {
  if (values.length === product(shape)) return values.reshape(shape);
  const padded = batch.alloc(values.dtype, shape);
  stream.fill(padded, 0);
  const width = product(values.shape.slice(1));
  stream.copy2D(padded, values, { width, height: batch.size, dstPitch: product(shape.slice(1)) });
  return padded;
}
