import type { Crew } from '#native';
import type { Dataset } from '../dataset/dataset.js';
import type { Field } from '../fields.js';
import type { BatchContent } from '../loader/batch.js';
import type { Interrupter } from '../loader/interrupter.js';
import type { Load } from '../loader/load.js';
import type { Span } from '../loader/order.js';
import type { Streams } from '../loader/streams.js';
import { type CacheContext, cacheColumn, type GatherCached } from './cached-column.js';
import { mapValuesAsync } from './feed.js';
import type { Route } from './routes.js';

/** From a copy of the whole data set, made before the first batch, by a kernel. */
export class CachedRoute implements Route {
  readonly #dataset: Dataset;
  readonly #context: Omit<CacheContext, 'interrupter'>;
  readonly #capacity: number;
  readonly #resources: { close(): void }[] = [];
  /** A field with no bytes has nothing to gather. */
  #fields: Record<string, Field & { gather: GatherCached | undefined }> | undefined;

  constructor(
    dataset: Dataset,
    crew: Crew,
    streams: Streams,
    capacity: number,
    place: CacheContext['place'],
  ) {
    const own: CacheContext['own'] = (resource) => {
      this.#resources.push(resource);
      return resource;
    };
    this.#dataset = dataset;
    this.#context = { crew, streams, place, own };
    this.#capacity = capacity;
  }

  async prepare(interrupter: Interrupter): Promise<void> {
    try {
      this.#fields ??= await mapValuesAsync(this.#dataset.columns, async (column) => {
        const { dtype, shape } = column.layout;
        const hasBytes = column.length * column.rowBytes > 0;
        return {
          dtype,
          shape,
          gather: hasBytes ? await cacheColumn(column, { ...this.#context, interrupter }) : undefined,
        };
      });
    } catch (error) {
      this.close();
      throw error;
    }
  }

  async deliver({ selection, rows }: Span, load: Load): Promise<BatchContent['arrays']> {
    const { streams } = this.#context;
    await load.admitted();
    return mapValuesAsync(this.#fields ?? {}, async ({ dtype, shape, gather }) => {
      const target = load.own(await streams.device.allocAsync(dtype, [this.#capacity, ...shape]));
      if (selection.count < rows)
        await streams.get('copy').fill(target.rows(selection.count, rows), new Uint8Array(1));
      if (selection.count > 0) await gather?.(target, selection);
      return target;
    });
  }

  close(): void {
    for (const resource of this.#resources.splice(0)) resource.close();
  }
}
