import type { DeviceBuffer } from 'gpu-streams';
import type { Crew } from '#native';
import type { Dataset } from '../sources/dataset.js';
import type { StoredRows } from '../sources/source.js';
import { type CacheContext, cacheColumn, type GatherCached } from './cached-column.js';
import type { Load } from './load.js';
import type { Route } from './route.js';
import { mapValuesAsync } from './settle.js';
import type { Streams } from './streams.js';

/** From a copy of the whole data set, made before the first batch, by a kernel. */
export class CachedRoute implements Route {
  readonly #dataset: Dataset;
  readonly #context: Omit<CacheContext, 'signal'>;
  readonly #resources: { close(): void }[] = [];
  /** A field with no bytes has nothing to gather. */
  #fields: Record<string, GatherCached | undefined> | undefined;

  constructor(dataset: Dataset, crew: Crew, streams: Streams, place: CacheContext['place']) {
    const own: CacheContext['own'] = (resource) => {
      this.#resources.push(resource);
      return resource;
    };
    this.#dataset = dataset;
    this.#context = { crew, streams, place, own };
  }

  async prepare(signal: AbortSignal): Promise<void> {
    try {
      this.#fields ??= await mapValuesAsync(this.#dataset.columns, async (column) => {
        const hasBytes = column.length * column.rowBytes > 0;
        return hasBytes ? cacheColumn(column, { ...this.#context, signal }) : undefined;
      });
    } catch (error) {
      this.close();
      throw error;
    }
  }

  async deliver(fields: Record<string, StoredRows>, load: Load): Promise<Record<string, DeviceBuffer>> {
    const { streams } = this.#context;
    await load.admitted();
    return mapValuesAsync(fields, async ({ dtype, shape, selection, capacity }, name) => {
      const [rows = 0] = shape;
      const gather = this.#fields?.[name];
      const target = load.own(await streams.device.allocAsync(dtype, shape.with(0, capacity))).rows(0, rows);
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
