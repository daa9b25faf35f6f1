import {
  abortable,
  checkKeys,
  checkShape,
  dtypes,
  isObject,
  pace,
  show,
  type TypedArray,
  wrongType,
} from '#support';
import type { Batching } from '../order/order.js';
import {
  allocateArray,
  bytesOf,
  dtypesOf,
  elementCount,
  type Fields,
  type HostArray,
  mapValues,
} from '../storage/fields.js';
import { copySample, type Sample } from './samples.js';
import type { HostRows, Parcel } from './source.js';

/** What `collate` returns. */
export type Collated = Record<string, HostArray | TypedArray>;

/** The options for samples that come from the user's code. */
export interface SampleSettings extends Batching {
  readonly onError: 'throw' | 'skip';
  readonly collate: ((samples: Sample[]) => Collated | PromiseLike<Collated>) | undefined;
}

/** Where a source counts what it leaves out. */
export interface Tally {
  skipped: number;
}

/** What came of asking a source for one sample. */
export type Drawn = { index: number; sample: Sample } | { index: number; error: unknown };

/** The samples of one batch, and how many rows of padding the shard adds to them. */
export interface Draw {
  index: number;
  drawn: Drawn[];
  padding: number;
}

/** Makes batches of samples that come one by one from the user's code. */
export class Assembler {
  readonly #fields: Fields;
  readonly #settings: SampleSettings;
  readonly #tally: Tally;

  constructor(fields: Fields, settings: SampleSettings, tally: Tally) {
    this.#fields = fields;
    this.#settings = settings;
    this.#tally = tally;
  }

  /** Takes a sample off its source's hands. */
  accept(sample: unknown, index: number): Drawn {
    try {
      return {
        index,
        sample: copySample(sample, index, this.#settings.collate ? undefined : this.#fields),
      };
    } catch (error) {
      return { index, error };
    }
  }

  /** The batch, or none if all its samples were skipped and no other rank expects it. */
  async assemble({ index, drawn, padding }: Draw, signal: AbortSignal): Promise<Parcel> {
    const settings = this.#settings;
    const failure = drawn.find((entry) => 'error' in entry);
    if (failure && settings.onError === 'throw') throw failure.error;
    const good = drawn.filter((entry) => 'sample' in entry);
    this.#tally.skipped += drawn.length - good.length;
    if (good.length === 0 && settings.shard.world === 1) return { batches: [], fields: {} };

    const samples = good.map(({ sample }) => sample);
    const indices = good.map((entry) => entry.index);
    const size = settings.lastBatch === 'pad' ? settings.batchSize : samples.length + padding;
    const fields =
      settings.collate && samples.length > 0
        ? this.#fromCollated(
            await abortable(Promise.resolve(settings.collate(samples)), signal),
            samples.length,
            size,
          )
        : await this.#stack(samples, size);
    const extra = this.#extra(samples);
    return { batches: [{ index, size, validSize: samples.length, indices: () => indices, extra }], fields };
  }

  async #stack(samples: Sample[], size: number): Promise<Record<string, HostRows>> {
    const fields = mapValues(this.#fields, ({ dtype, shape: row }) => {
      const shape = [size, ...row];
      return { dtype, shape, data: allocateArray({ dtype, shape }) };
    });
    for (const [name, { data }] of Object.entries(fields)) {
      const bytes = bytesOf(data);
      for (const [i, sample] of samples.entries()) {
        const row = bytesOf(sample[name] as ArrayBufferView);
        bytes.set(row, i * row.length);
        await pace();
      }
    }
    return fields;
  }

  #fromCollated(collated: Record<string, unknown>, samples: number, size: number): Record<string, HostRows> {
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
      const data = allocateArray({ dtype, shape });
      bytesOf(data).set(bytesOf(values));
      return { dtype, shape, data };
    });
  }

  #extra(samples: Sample[]): Record<string, unknown[]> {
    const names = [...new Set(samples.flatMap(Object.keys))].filter(
      (name) => !Object.hasOwn(this.#fields, name),
    );
    return Object.fromEntries(names.map((name) => [name, samples.map((sample) => sample[name])]));
  }
}
