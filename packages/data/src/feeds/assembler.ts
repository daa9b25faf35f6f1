import { dtypes } from 'gpu-streams';
import { checkKeys, checkShape, isObject, show, wrongType } from '../arguments.js';
import {
  bytesOf,
  createArray,
  dtypesOf,
  elementCount,
  type Field,
  type Fields,
  type HostArray,
  mapValues,
} from '../fields.js';
import type { BatchContent } from '../loader/batch.js';
import type { Interrupter } from '../loader/interrupter.js';
import type { Load } from '../loader/load.js';
import { pace } from '../pace.js';
import { type FeedContext, mapValuesAsync } from './feed.js';
import { copySample, type Sample } from './samples.js';

/** What came of asking a source for one sample. */
export type Drawn = { index: number; sample: Sample } | { index: number; error: unknown };

/** The samples of one batch, and how many rows of padding the shard adds to them. */
export interface Draw {
  index: number;
  drawn: Drawn[];
  padding: number;
}

type Column = HostArray & Field;

/** Makes batches of samples that come one by one from the user's code. */
export class Assembler {
  readonly #fields: Fields;
  readonly #context: FeedContext;

  constructor(fields: Fields, context: FeedContext) {
    this.#fields = fields;
    this.#context = context;
  }

  /** Takes a sample off its source's hands. */
  accept(sample: unknown, index: number): Drawn {
    try {
      return {
        index,
        sample: copySample(sample, index, this.#context.settings.collate ? undefined : this.#fields),
      };
    } catch (error) {
      return { index, error };
    }
  }

  /** The batch, or none if all its samples were skipped and no other rank expects it. */
  async assemble(
    { index, drawn, padding }: Draw,
    load: Load,
    interrupter: Interrupter,
  ): Promise<BatchContent[]> {
    const { settings, meter } = this.#context;
    const failure = drawn.find((entry) => 'error' in entry);
    if (failure && settings.onError === 'throw') throw failure.error;
    const good = drawn.filter((entry) => 'sample' in entry);
    meter.skipped += drawn.length - good.length;
    if (good.length === 0 && settings.shard.world === 1) return [];

    const samples = good.map(({ sample }) => sample);
    const indices = good.map((entry) => entry.index);
    const size = settings.lastBatch === 'pad' ? settings.batchSize : samples.length + padding;
    const columns =
      settings.collate && samples.length > 0
        ? this.#fromCollated(await interrupter.guard(settings.collate(samples)), samples.length, size)
        : await this.#stack(samples, size);
    const arrays = await this.#upload(columns, load);
    return [
      { index, size, validSize: samples.length, arrays, indices: () => indices, extra: this.#extra(samples) },
    ];
  }

  #stack(samples: Sample[], size: number): Promise<Record<string, Column>> {
    const named = mapValues(this.#fields, (field, name) => ({ ...field, name }));
    return mapValuesAsync(named, async ({ dtype, shape: sampleShape, name }) => {
      const shape = [size, ...sampleShape];
      const data = createArray({ dtype, shape });
      const bytes = bytesOf(data);
      for (const [i, sample] of samples.entries()) {
        const row = bytesOf(sample[name] as ArrayBufferView);
        bytes.set(row, i * row.length);
        await pace();
      }
      return { dtype, shape, data };
    });
  }

  #fromCollated(collated: Record<string, unknown>, samples: number, size: number): Record<string, Column> {
    checkKeys('the result of collate', collated, Object.keys(this.#fields));
    return mapValues(this.#fields, ({ dtype }, field) => {
      const name = `${field} from collate`;
      const entry = collated[field];
      const given = isObject(entry) && !ArrayBuffer.isView(entry) ? entry : { data: entry, shape: undefined };
      if (!dtypesOf(given.data).includes(dtype))
        throw wrongType(name, `a ${dtypes[dtype].Array.name}`, given.data);
      const values = given.data as HostArray['data'];
      const shape = checkShape(`the shape of ${name}`, given.shape ?? [values.length]);
      if (elementCount(shape) !== values.length) {
        throw new RangeError(`The shape ${show(shape)} of ${name} does not fit its ${values.length} values`);
      }
      if (shape[0] === samples) shape[0] = size;
      const data = createArray({ dtype, shape });
      bytesOf(data).set(bytesOf(values));
      return { dtype, shape, data };
    });
  }

  async #upload(columns: Record<string, Column>, load: Load): Promise<BatchContent['arrays']> {
    const { streams } = this.#context;
    if (!streams) return columns;
    await load.admitted();
    return mapValuesAsync(columns, async ({ dtype, shape, data }) => {
      const target = load.own(await streams.device.allocAsync(dtype, shape));
      await streams.get('copy').write(target, data, { borrow: true });
      return target;
    });
  }

  #extra(samples: Sample[]): Record<string, unknown[]> {
    const names = [...new Set(samples.flatMap(Object.keys))].filter(
      (name) => !Object.hasOwn(this.#fields, name),
    );
    return Object.fromEntries(names.map((name) => [name, samples.map((sample) => sample[name])]));
  }
}
