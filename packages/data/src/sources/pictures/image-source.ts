import type { Device, DeviceBuffer, Stream } from 'gpu-streams';
import type { IoThreads } from '#native';
import { BatchDecoder, errorOf } from '#pictures';
import { finishAll, keyOf, type TypedArray, UNCLEARED } from '#support';
import { type Plan, Planner } from '../../order/planner.js';
import type { Position } from '../../order/position.js';
import type { Column } from '../../storage/column.js';
import { type AnyFields, allocateArray, elementCount, type Field } from '../../storage/fields.js';
import { forEachRecipe, type PictureColumn, type PictureItem } from '../../storage/picture-column.js';
import type { Dataset } from '../dataset.js';
import { derivedFingerprint } from '../fingerprint.js';
import { Assembler } from '../samples/assembler.js';
import type { ProducerSettings } from '../samples/sample-source.js';
import { Skipper } from '../samples/skipper.js';
import type { BatchGroup, GroupMemory, Reader, Rows, Source, SourceStats } from '../source.js';

type Settings = ProducerSettings & { device: Device | undefined };

/** Batches pictures with the decoder. The event loop only plans. */
export class ImageSource implements Source {
  readonly fields: AnyFields;
  readonly outline: Planner<Dataset<AnyFields>>;
  readonly #images: Dataset<AnyFields>;
  readonly #settings: Settings;
  readonly #ioThreads: IoThreads;
  readonly #skipper: Skipper;
  readonly #decoder: BatchDecoder;
  readonly #decoded = { hardware: 0, hybrid: 0, sharp: 0 };
  #stream: Stream | undefined;

  constructor(images: Dataset<AnyFields>, settings: Settings, ioThreads: IoThreads, stats: SourceStats) {
    const { device, concurrency, batchSize, shard } = settings;
    Assembler.checkSize(Math.min(batchSize, Math.ceil(images.length / shard.world)));
    this.fields = images.fields;
    // The options are left out, so that a run may resume with another size or dtype.
    this.outline = new Planner(
      images,
      ({ fingerprint }) => derivedFingerprint('images', fingerprint),
      settings,
    );
    this.#images = images;
    this.#settings = settings;
    this.#ioThreads = ioThreads;
    this.#skipper = new Skipper(settings.onError, stats);
    this.#decoder = new BatchDecoder({ device, ioThreads, processes: concurrency, warmsUp: false });
    stats.decoded = this.#decoded;
  }

  async prepare(): Promise<void> {
    this.#stream ??= this.#settings.device?.createStream({ name: 'loader pictures', priority: 'high' });
    for (const { recipe } of (this.#images.columns.image as PictureColumn).parts)
      await this.#decoder.prepare(recipe);
  }

  read(from: Position, signal: AbortSignal): Reader {
    const plans = this.outline.plan(from, signal);
    const images = this.outline.samplesIn(from);
    const key = keyOf(this.#settings.seed, from.epoch, 'pictures');
    return async (memory) => {
      const { value: plan } = await plans.next();
      this.#images.storage.checkOpen();
      return plan && this.#load(images, plan, key, memory, signal);
    };
  }

  endEpoch(from: Position, signal: AbortSignal): Promise<void> {
    this.#skipper.checkEpoch(from.batch === 0 && from.offset === 0, this.#settings.shard.world > 1);
    return this.#images.verify(signal);
  }

  async close(): Promise<void> {
    await this.#decoder.close();
    this.#stream?.close();
  }

  /** The group has no batch if all its pictures were skipped and no other rank expects it. */
  async #load(
    { columns }: Dataset<AnyFields>,
    plan: Plan,
    key: bigint,
    memory: GroupMemory,
    signal: AbortSignal,
  ): Promise<BatchGroup> {
    const image = columns.image as PictureColumn;
    const [items, labels] = await Promise.all([
      image.items(this.#ioThreads, plan.samples),
      (columns.label as Column | undefined)?.read(this.#ioThreads, plan.samples),
    ]);
    const target = await this.#allocate(image.field, plan, memory);
    await forEachRecipe(items, (recipe, own) => this.#decoder.decode(own, { recipe, target, key, signal }));

    for (const item of items) {
      const { row, index, decoder } = item;
      if (decoder) this.#decoded[decoder]++;
      else await this.#skipper.skip({ row, error: errorOf(item), isMisfit: false }, index, signal);
    }
    const kept = items.filter(({ decoded }) => decoded);
    const { shard, lastBatch } = this.#settings;
    if (kept.length > 0) this.#skipper.noteKept();
    else if (shard.world === 1) return { batches: [], fields: {} };

    const size = lastBatch === 'pad' ? plan.rows : plan.rows - (items.length - kept.length);
    const field = { dtype: image.field.dtype, shape: [size, ...image.field.shape] };
    const fields: Record<string, Rows> = {
      image: ArrayBuffer.isView(target)
        ? { ...field, data: closeGapsOnHost(target, kept, field) }
        : { ...field, buffer: await closeGaps(target.buffer, target.stream, kept, size) },
    };
    if (labels) {
      const data = new Int32Array(size);
      data.set(kept.map(({ row }) => labels[row] as number));
      fields.label = { dtype: 'i32', shape: [size], data };
    }
    const info = {
      index: plan.batches[0]?.index as number,
      size,
      validSize: kept.length,
      indices: () => kept.map(({ index }) => index),
      extra: { path: kept.map(({ path }) => path) },
    };
    return { batches: [info], fields };
  }

  async #allocate({ dtype, shape }: Field, { rows, capacity }: Plan, memory: GroupMemory) {
    const stream = this.#stream;
    if (!stream) return allocateArray({ dtype, shape: [rows, ...shape] });
    await memory.admitted();
    memory.enter('reading');
    return {
      stream,
      buffer: memory.own(await stream.device.allocAsync(dtype, [capacity, ...shape], UNCLEARED)),
    };
  }
}

/** Moves the kept rows up over those of skipped pictures, and zeroes the padding. */
async function closeGaps(target: DeviceBuffer, stream: Stream, kept: readonly PictureItem[], size: number) {
  const moved = kept.flatMap(({ row }, place) => (row === place ? [] : { row, place }));
  if (moved.length > 0) {
    using before = await target.device.allocAsync(target.dtype, target.shape);
    stream.copy(before, target);
    await finishAll(
      moved.map(({ row, place }) => stream.copy(target.rows(place, place + 1), before.rows(row, row + 1))),
    );
  }
  if (kept.length < size) await stream.fill(target.rows(kept.length, size), 0);
  return target.rows(0, size);
}

function closeGapsOnHost(target: TypedArray, kept: readonly PictureItem[], field: Field): TypedArray {
  const width = elementCount(field.shape.slice(1));
  if (kept.every(({ row }, place) => row === place) && target.length === elementCount(field.shape))
    return target;
  const values = allocateArray(field);
  for (const [place, { row }] of kept.entries())
    values.set(target.subarray(row * width, (row + 1) * width) as never, place * width);
  return values;
}
