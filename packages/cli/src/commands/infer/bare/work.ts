// Runs a .pt2 or ONNX file over a data set.

import { type DeviceBuffer, type DType, dtypes, type Stream } from 'gpu-streams';
import { DataLoader, type HostTensor } from 'gpu-streams/data';
import { loadModel, type Model } from 'gpu-streams/models';
import { startDecoding } from '#pictures';
import { isFloat, isGpuError, messageOf, Resources } from '#support';
import { formatShape } from '../../../text.js';
import { kindOf } from '../input.js';
import { identifyModel } from '../job.js';
import { type InferOptions, refuseOptions } from '../options.js';
import type { Done, Request, Skip, Work } from '../work.js';
import { type Buffers, createFeeder } from './feed.js';
import { choicesOf, type FieldLink, type Link, linkFields } from './links.js';
import { groupsOf, type ListPlan, type Probe, planLists } from './lists.js';
import { openInput } from './open.js';
import type { Shape } from './shapes.js';

/** Rows that must be grouped by length are taken this many batches at a time, so that the groups are not tiny. */
const GROUPED_BATCHES = 32;

export async function openBareWork(request: Request): Promise<Work> {
  const { device, options, parts } = request;
  const { signal } = request.following;
  refuseOptions(
    options,
    [
      'text',
      'allowEmpty',
      'topK',
      'revision',
      'file',
      'dtype',
      'pooling',
      'normalize',
      'prompt',
      'promptName',
    ],
    "a model's folder or Hub id",
  );
  // Its files are hashed while it loads, which gives the better error if they cannot be read.
  const identity = identifyModel([request.model]);
  identity.catch(() => {});
  const found = await kindOf(request.args, options, true);
  // The decoder takes as long to start as a model does to load.
  if (found === 'pictures') startDecoding(device);
  const model = parts.own(await loadModel(device, request.model, { provider: options.provider, signal }));
  const outputs = outputsOf(model, options);
  const choices = choicesOf(model, options);
  const input = await openInput(request, model, choices, found);
  const { dataset } = input;
  if (dataset.length === 0) throw new Error('The input has no samples');
  const links = linkFields(model, dataset.fields, choices, options.pad !== undefined);
  const runSize = runSizeOf(model, links, options);
  const fields = dataset.fields as Record<string, FieldLink['field']>;
  const feeder = createFeeder(links, { model, options, fields, isDecoded: input.hasPaths });
  const main = links[0] as FieldLink;

  /** Queues the model's run at once, while the batch's buffers are valid, and reads its outputs. */
  async function runOnce(inputs: Buffers, samples: number, stream: Stream): Promise<HostTensor[]> {
    const rows = inputs[main.port.name]?.shape[0];
    using results = new Resources();
    const byName = await model.run(stream, inputs);
    for (const buffer of Object.values(byName)) results.own(buffer);
    const reads = outputs.map(async (name): Promise<HostTensor> => {
      const output = byName[name] as DeviceBuffer;
      if (output.shape[0] !== rows) throw notByRow(name, output.shape);
      const valid = output.rows(0, samples);
      return { dtype: valid.dtype, shape: valid.shape, data: await stream.read(valid) };
    });
    return await Promise.all(reads);
  }

  const probe: Probe = async (length) => {
    await using stream = device.createStream();
    using buffers = new Resources();
    const alloc = <D extends DType>(dtype: D, shape: readonly number[]) =>
      buffers.own(device.alloc(dtype, shape));
    const zeros = Object.entries(fields).map(([name, { dtype, shape }]) => [
      name,
      alloc(dtype, [1, ...shape.map((size) => size ?? length)]),
    ]);
    try {
      const rows = { size: 1, indices: [0], data: Object.fromEntries(zeros), lengths: {}, alloc };
      const results = await runOnce(
        await feeder.feed(rows, stream, { length: undefined, limit: Infinity }),
        1,
        stream,
      );
      return new Map(results.map(({ shape }, i) => [outputs[i] as string, `${shape}`]));
    } catch (error) {
      if (isGpuError(error, 'DEVICE_FAULT') || isGpuError(error, 'OUT_OF_MEMORY')) throw error;
      return void (await stream.synchronize().catch(() => {}));
    }
  };
  const plan = await planLists(dataset, links, options, probe);

  async function* run(batches: () => Iterable<number[]>, skip: Skip | undefined): AsyncGenerator<Done> {
    /** The batch of each run that the loader has asked for. */
    const asked = new Map<number, { position: number; indices: number[]; isLast: boolean }>();
    function* runs() {
      let [position, count] = [0, 0];
      for (const indices of batches()) {
        const groups = plan.isGrouped ? groupsOf(indices, plan, runSize) : [indices];
        for (const group of groups) {
          asked.set(count++, { position, indices, isLast: group === groups.at(-1) });
          yield group;
        }
        position++;
      }
    }
    const loader = new DataLoader(dataset, {
      device,
      signal,
      shard: 'none', // The journal gives this rank its own batches.
      batchSampler: runs,
      transform: (batch, stream) => feeder.feed(batch as never, stream, plan),
      ...(options.pad !== undefined &&
        main.field.shape[0] === null && { padValue: { [main.names[0]]: options.pad } }),
      ...(skip && { onError: skip }),
    });
    // nvJPEG takes a while to free its buffers, and the result is published meanwhile.
    parts.own(loader);
    using _ = { [Symbol.dispose]: () => void loader.close().catch(() => {}) };
    // In a long job on a GPU, the model loads its kernels while the decoder does.
    const isLong = device.info.kind === 'gpu' && dataset.length >= 16 * runSize && runSize >= 64;
    const isWarmed = isLong && input.hasPaths && links.length === 1 && main.port.shape?.length === 4;
    const warming = isWarmed
      ? model.prepare([[runSize, ...main.field.shape] as number[]], { signal })
      : undefined;
    warming?.catch(() => {});
    // On two streams, the next batch is queued while the last one runs and is read back.
    await using pool = device.createPool({ streams: 2, name: 'model' });
    const results = pool.map(
      loader,
      async ({ index, indices, size, data }, stream) => {
        const blame = (cause: unknown) =>
          Promise.reject(
            new Error(`${messageOf(cause)} (in rows ${indices[0]} to ${indices.at(-1)})`, { cause }),
          );
        return { index, indices, tensors: await runOnce(data, size, stream).catch(blame) };
      },
      { prefetch: 4, signal },
    );
    let gathered: HostTensor[] | undefined;
    for await (const { index, indices: rows, tensors } of results) {
      const { position, indices, isLast } = asked.get(index) as NonNullable<ReturnType<typeof asked.get>>;
      asked.delete(index);
      gathered = plan.isGrouped ? scatter(tensors, rows, indices, gathered) : tensors;
      if (!isLast) continue;
      const truncated = indices.filter((row) =>
        plan.lengths.some((each) => (each[row] as number) > plan.limit),
      ).length;
      yield { position, outputs: gathered, truncated };
      gathered = undefined;
    }
    await warming;
    work.stats = loader.stats();
  }

  const work: Work = {
    ...input,
    identity,
    outputs,
    batchSize: plan.isGrouped ? GROUPED_BATCHES * runSize : runSize,
    feeds: feeder.descriptions,
    isAsInFormat1: isAsInFormat1(links, plan, options, input.hasPaths),
    run,
  };
  return work;
}

function outputsOf(model: Model, options: InferOptions): string[] {
  const known = model.outputs.map(({ name }) => name);
  return [...new Set(options.outputs ?? known)].map((name) => {
    const { shape } = model.outputs.find((each) => each.name === name) ?? {};
    if (shape === undefined) throw new Error(`The model has no output ${name}, only ${known.join(', ')}`);
    // A batch may by chance be as large as the first axis of a transposed output.
    if (shape?.[0] && shape.includes(null) && model.batchSizes.max > model.batchSizes.min)
      throw notByRow(name, shape);
    return name;
  });
}

function notByRow(name: string, shape: Shape): Error {
  const fault = `has the shape ${formatShape(shape)}, which is not one row for each sample`;
  return new Error(`The model's output ${name} ${fault}. Leave it out with --outputs`);
}

function runSizeOf(
  { batchSizes: { min, max }, device }: Model,
  links: readonly Link[],
  { batchSize }: InferOptions,
): number {
  if (min > max || links.some(({ kind, port }) => kind !== 'const' && port.shape?.length === 0))
    throw new Error("The model's inputs do not all start with an axis for the batch");
  if ((batchSize ?? 0) > max)
    throw new Error(`The model takes batches of at most ${max}, but --batch-size is ${batchSize}`);
  return batchSize ?? Math.min(Math.max(device.info.kind === 'gpu' ? 256 : 32, min), max);
}

/** Puts the results of some `rows` at their places among those of the consecutive `indices`. */
function scatter(
  tensors: HostTensor[],
  rows: readonly number[],
  indices: number[],
  targets: HostTensor[] | undefined,
): HostTensor[] {
  return tensors.map(({ dtype, shape, data }, i) => {
    const width = data.length / rows.length;
    const target = targets?.[i] ?? {
      dtype,
      shape: shape.with(0, indices.length),
      data: new dtypes[dtype].Array(indices.length * width),
    };
    if (`${target.shape.slice(1)}` !== `${shape.slice(1)}`)
      throw new Error(`The model's outputs vary in shape, as in row ${rows[0]}, which one array cannot hold`);
    for (const [at, row] of rows.entries())
      target.data.set(
        data.subarray(at * width, (at + 1) * width) as never,
        (row - (indices[0] as number)) * width,
      );
    return target;
  });
}

/** Format 1 padded with zeros whatever the model, masked only that padding, and divided some bytes by 255 unasked. */
function isAsInFormat1(
  links: readonly Link[],
  plan: ListPlan,
  options: InferOptions,
  isDecoded: boolean,
): boolean {
  const { pad, divide, mean, std, fit, filter, truncate, nulls } = options;
  const isPixels = (link: Link, i: number) =>
    link.kind === 'values' &&
    link.field.dtype === 'u8' &&
    link.field.shape[0] !== null &&
    isFloat(link.port.dtype ?? '') &&
    Boolean(link.field.shape[1] || (i === 0 && (mean || std)));
  const isDividedAlike =
    isDecoded ||
    links.every((link, i) => (i === 0 ? divide : undefined) === (isPixels(link, i) ? 255 : undefined));
  const isPaddedAlike =
    !plan.isGrouped && (pad === undefined || (pad === 0 && links.every(({ kind }) => kind === 'values')));
  return (
    isDividedAlike &&
    isPaddedAlike &&
    [fit, filter, truncate, nulls, options.const].every((option) => option === undefined)
  );
}
