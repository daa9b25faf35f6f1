// Turns a batch into a model's inputs.

import type { DeviceBuffer, DType, Stream } from 'gpu-streams';
import type { Model, TensorInfo } from 'gpu-streams/models';
import { loadOps, type Ops } from 'gpu-streams/ops';
import { isFloat } from '#support';
import { formatShape } from '../../../text.js';
import type { InferOptions } from '../options.js';
import type { FieldLink, Link } from './links.js';
import { describePort, product, type Shape, scalingOf, shapeFor, shapeOfConstant } from './shapes.js';

export type Buffers = Record<string, DeviceBuffer>;

/** The part of a loader's batch that feeding needs. */
export interface Rows {
  size: number;
  indices: readonly number[];
  data: Buffers;
  lengths: Record<string, Int32Array>;
  alloc<D extends DType>(dtype: D, shape: readonly number[]): DeviceBuffer<D>;
}

/** How lists are fitted to the model. */
export interface Fitting {
  /** The length that all are padded to, if any, and the one that they are cut to. */
  length: number | undefined;
  limit: number;
}

export interface Feeder {
  descriptions: string[];
  feed(rows: Rows, stream: Stream, fitting: Fitting): Promise<Buffers>;
}

interface Context {
  model: Model;
  options: InferOptions;
  fields: Record<string, FieldLink['field']>;
  /** Pictures arrive normalised. */
  isDecoded: boolean;
}

/** Checks that the data fit the model. The first of `links` is the main one. */
export function createFeeder(links: readonly Link[], context: Context): Feeder {
  let loading: Promise<Ops> | undefined;
  const ops = () => (loading ??= loadOps(context.model.device));
  const feeds = links.map((link, i) =>
    link.kind === 'const'
      ? constantFeed(link.port, link.values, ops)
      : fieldFeed(link, i === 0, context, ops),
  );
  const ports = links.map(({ port }) => port);
  return {
    descriptions: feeds.map(({ description }) => description),
    async feed(rows, stream, fitting) {
      const fed = new Map<TensorInfo, DeviceBuffer>();
      for (const [i, { feed }] of feeds.entries())
        fed.set(ports[i] as TensorInfo, await feed(rows, stream, fitting, fed));
      return Object.fromEntries(Array.from(fed, ([{ name }, buffer]) => [name, buffer]));
    },
  };
}

function constantFeed(port: TensorInfo, values: number[], ops: () => Promise<Ops>) {
  const dtype = port.dtype ?? 'f32';
  if (!isFloat(dtype) && !values.every(Number.isInteger))
    throw new Error(`The model's input ${port.name} takes ${dtype}, which cannot hold ${values}`);

  async function feed(rows: Rows, stream: Stream, _: Fitting, fed: ReadonlyMap<TensorInfo, DeviceBuffer>) {
    const buffer = rows.alloc(dtype, shapeOfConstant(port, values.length, fed));
    const { length } = buffer;
    if (values.length === 1) stream.fill(buffer, values[0] as number);
    else {
      const exact = rows.alloc('f64', [length]);
      stream.write(
        exact,
        Float64Array.from({ length }, (_, at) => values[at % values.length] as number),
      );
      (await ops()).convert(stream, exact, dtype, { into: buffer.reshape([length]) });
    }
    return buffer;
  }
  return { feed, description: `${values.join(', ')} as ${port.name} (${dtype})` };
}

function fieldFeed(
  { kind, port, names, field }: FieldLink,
  isMain: boolean,
  { model, options, fields, isDecoded }: Context,
  ops: () => Promise<Ops>,
) {
  const [name] = names;
  const dtype = port.dtype as DType;
  const what = kind === 'values' ? names.join(', ') : `the ${kind} of ${name}`;
  const misfit = (reason: string) =>
    new Error(`The model's input ${port.name} takes ${describePort(port)}, but ${what} ${reason}`);

  const widths = names.map((each) => product((fields[each] as FieldLink['field']).shape));
  const sample: Shape =
    kind === 'length' ? [] : names.length > 1 ? [widths.reduce((a, b) => a + b)] : field.shape;
  if (sample.some(Number.isNaN)) throw misfit('has a list of varying length among its fields');
  const isList = sample[0] === null;
  const shape = shapeFor(sample, port.shape?.slice(1) ?? sample);
  if (!shape) throw misfit(`has samples of ${formatShape(sample)}`);
  if (isList && options.length && (shape[0] ?? options.length) !== options.length)
    throw misfit(`is padded to --length ${options.length}`);

  const { mean, std, divide } = isMain && !isDecoded ? options : ({} as InferOptions);
  const isScaled = Boolean(mean || std || divide !== undefined);
  if (isScaled && !isFloat(dtype)) throw misfit('is normalised by --mean, --std or --divide');
  if (isScaled && field.dtype === 'u8' && divide === undefined)
    throw misfit(
      'has bytes. Give --divide 255 if --mean and --std are for values from 0 to 1, or else --divide 1',
    );
  const scaling = isScaled ? scalingOf(shape, divide ?? 1, mean, std) : undefined;

  async function converted(
    rows: Rows,
    stream: Stream,
    values: DeviceBuffer,
    scale: typeof scaling,
  ): Promise<DeviceBuffer> {
    if (!scale && values.dtype === dtype) return values;
    const result = rows.alloc(dtype, values.shape);
    const { channels = 1, stride = 1, ...numbers } = scale ?? {};
    const byChannel = [values.length / channels / stride, channels, stride];
    const misfits = rows.alloc('u32', [1]);
    (await ops()).convert(stream, values.reshape(byChannel), dtype, {
      ...numbers,
      axis: 1,
      misfits,
      into: result.reshape(byChannel),
    });
    if ((await stream.read(misfits))[0])
      throw misfit(`has a value that is no ${dtype} in rows ${rows.indices[0]} to ${rows.indices.at(-1)}`);
    return result;
  }

  async function sideBySide(rows: Rows, stream: Stream): Promise<DeviceBuffer> {
    const joined = rows.alloc(dtype, [rows.size, product(sample)]);
    const columns = await Promise.all(
      names.map((each) => converted(rows, stream, rows.data[each] as DeviceBuffer, undefined)),
    );
    let start = 0;
    for (const [i, width] of widths.entries()) {
      stream.copy2D(joined.subarray(start), columns[i] as DeviceBuffer, {
        width,
        height: rows.size,
        dstPitch: product(sample),
      });
      start += width;
    }
    return joined;
  }

  async function feed(rows: Rows, stream: Stream, { length, limit }: Fitting): Promise<DeviceBuffer> {
    const stored = rows.data[name] as DeviceBuffer;
    const own =
      kind !== 'values'
        ? await describeList(kind, rows, name, stream, limit, options.pad)
        : names.length > 1
          ? await sideBySide(rows, stream)
          : stored;
    const values = await converted(rows, stream, own, scaling);
    const row = (shape as Shape).map((size) => size ?? length ?? Math.min(stored.shape[1] as number, limit));
    const filler = isMain && isList && kind === 'values' ? (options.pad ?? 0) : 0;
    return fitted(rows, stream, values, [Math.max(rows.size, model.batchSizes.min), ...row], filler);
  }

  const steps = [
    isDecoded && isMain && isFloat(dtype) && 'divided by 255',
    divide && `divided by ${divide}`,
    isMain && (options.mean || options.std) && 'normalised',
  ];
  const source = [
    `${what} (${kind === 'values' ? field.dtype : 'i32'} ${formatShape(sample)})`,
    ...steps.filter(Boolean),
  ].join(', ');
  return { feed, description: `${source} as ${port.name} (${dtype} ${formatShape(shape)})` };
}

/** A list's mask, which is 0 for padding and 1 for the rest, or its length. `pad` marks padding at either end of a row. */
async function describeList(
  kind: 'mask' | 'length',
  rows: Rows,
  name: string,
  stream: Stream,
  limit: number,
  pad: number | undefined,
): Promise<DeviceBuffer> {
  const list = rows.data[name] as DeviceBuffer;
  const width = list.shape[1] as number;
  const ids = pad === undefined || list.shape.length > 2 ? undefined : await stream.read(list);
  const mask = new Int32Array(rows.size * width);
  const lengths = Int32Array.from({ length: rows.size }, (_, row) => {
    let [start, end] = [row * width, row * width + (rows.lengths[name]?.[row] ?? width)];
    while (ids && end > start && Number(ids[end - 1]) === pad) end--;
    while (ids && start < end && Number(ids[start]) === pad) start++;
    mask.fill(1, start, end);
    return Math.min(end - row * width, limit);
  });
  const buffer = rows.alloc('i32', kind === 'mask' ? [rows.size, width] : [rows.size]);
  stream.write(buffer, kind === 'mask' ? mask : lengths);
  return buffer;
}

/** Gives a batch the shape that the model takes. Its rows are cut or filled at their ends, and more rows may follow. */
function fitted(
  rows: Rows,
  stream: Stream,
  values: DeviceBuffer,
  shape: number[],
  filler: number,
): DeviceBuffer {
  const [srcPitch, dstPitch] = [values.length / rows.size, product(shape.slice(1))];
  if (srcPitch === dstPitch && rows.size === shape[0]) return values.reshape(shape);
  const result = rows.alloc(values.dtype, shape);
  if (filler !== 0) stream.fill(result, filler);
  stream.copy2D(result, values, {
    width: Math.min(srcPitch, dstPitch),
    height: rows.size,
    srcPitch,
    dstPitch,
  });
  return result;
}
