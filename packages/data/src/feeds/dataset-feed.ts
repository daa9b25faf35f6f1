import { DeviceBuffer } from 'gpu-streams';
import { addon } from '#native';
import type { Dataset } from '../dataset/dataset.js';
import { byteLengthOf, mapValues } from '../fields.js';
import type { BatchContent } from '../loader/batch.js';
import type { Interrupter } from '../loader/interrupter.js';
import { indicesOf, Order } from '../loader/order.js';
import { DEFAULT_PREFETCH, type Settings } from '../loader/settings.js';
import type { Position } from '../loader/state.js';
import { CachedRoute } from './cached-route.js';
import type { Feed, FeedContext, Filler } from './feed.js';
import { hostRoute, type Route, stagedRoute } from './routes.js';

const MIB = 2 ** 20;

/** Batches a data set. JavaScript only plans; rows are found and copied by native threads or by a kernel. */
export class DatasetFeed implements Feed {
  readonly batches: number;
  readonly fingerprint: string;
  readonly depth: number;
  readonly #batchSize: number;
  readonly #batchesPerLoad: number;
  readonly #order: Order;
  readonly #route: Route;

  constructor(dataset: Dataset, { settings, streams }: FeedContext) {
    const { depth, batchesPerLoad } = sizeRing(dataset, settings);
    this.#order = new Order(dataset.length, settings);
    this.batches = this.#order.batches;
    this.fingerprint = dataset.fingerprint;
    this.depth = depth;
    this.#batchSize = settings.batchSize;
    this.#batchesPerLoad = batchesPerLoad;

    const crew = addon().createCrew(settings.gatherThreads);
    const capacity = Math.min(batchesPerLoad * settings.batchSize, this.#order.rows);
    if (!streams) this.#route = hostRoute(dataset, crew);
    else if (settings.cache === 'none') this.#route = stagedRoute(dataset, crew, streams, capacity);
    else this.#route = new CachedRoute(dataset, crew, streams, capacity, settings.cache);
  }

  async start(from: Position, interrupter: Interrupter): Promise<Filler> {
    await this.#route.prepare?.(interrupter);
    const key = this.#order.key(from.epoch);
    let next = from.batch;
    return async (load) => {
      const first = next;
      const count = Math.min(this.#batchesPerLoad, this.batches - first);
      if (count === 0) return undefined;
      next += count;
      const arrays = await this.#route.deliver(this.#order.span(key, first, count), load, interrupter);
      return Array.from({ length: count }, (_, i): BatchContent => {
        const { selection, rows } = this.#order.span(key, first + i);
        const start = i * this.#batchSize;
        return {
          index: first + i,
          size: rows,
          validSize: selection.count,
          arrays: mapValues(arrays, (array) =>
            array instanceof DeviceBuffer ? array.rows(start, start + rows) : array,
          ),
          indices: () => indicesOf(selection),
        };
      });
    };
  }

  close(): void {
    this.#route.close?.();
  }
}

/**
 * A small batch reaches a GPU in less time than it takes to wake a thread or to queue a copy, so several share a
 * load of up to 8 MiB, provided that the ring keeps five loads and that each batch starts as aligned as any
 * vector type needs.
 */
function sizeRing({ fields }: Dataset, { device, transform, batchSize, prefetch }: Settings) {
  if (!device || transform) return { depth: (prefetch ?? DEFAULT_PREFETCH) + 1, batchesPerLoad: 1 };
  const sizes = Object.values(fields).map((field) => batchSize * byteLengthOf(field));
  const batchBytes = sizes.reduce((sum, size) => sum + size);
  const fitting = (bytes: number) => Math.floor(bytes / batchBytes);
  const batches = (prefetch ?? Math.min(Math.max(fitting(64 * MIB), DEFAULT_PREFETCH), 64)) + 1;
  const isAligned = sizes.every((size) => size % 128 === 0);
  const batchesPerLoad = isAligned ? Math.max(1, Math.min(fitting(8 * MIB), Math.floor(batches / 5))) : 1;
  return { depth: Math.floor(batches / batchesPerLoad), batchesPerLoad };
}
