import type { DeviceBuffer } from 'gpu-streams';
import { dtypes, Resources, show, UNCLEARED } from '#support';
import type { Dataset } from '../sources/dataset.js';
import type { StoredRows } from '../sources/source.js';
import { Column, type Layout, storedRows } from '../storage/column.js';
import { type AnyFields, byteLengthOf, elementCount, isList, sum } from '../storage/fields.js';
import { Storage } from '../storage/storage.js';
import { KernelGatherer, type Placement } from './kernel-gatherer.js';
import type { Load } from './load.js';
import type { Route } from './route.js';
import type { Stager } from './stager.js';
import { Uploader } from './uploader.js';

/** Delivers by a kernel from a copy of the whole data set, which is made before the first batch. */
export class CachedRoute implements Route {
  readonly name: 'pinned' | 'device';
  readonly #dataset: Dataset<AnyFields>;
  readonly #stager: Stager;
  #resources = new Resources();
  #gatherer: KernelGatherer | undefined;
  /** Whether the cache has what an epoch with these samples needs. */
  #serves: (samples: Dataset<AnyFields>) => boolean = () => false;

  constructor(dataset: Dataset<AnyFields>, stager: Stager, place: 'pinned' | 'device') {
    const [list] = Object.entries(dataset.fields).find(([, field]) => isList(field)) ?? [];
    if (list !== undefined)
      throw new TypeError(
        `cache: '${place}' is for rows of one size, and ${show(list)} is a list of varying length; use cache: 'auto', or pack it`,
      );
    this.name = place;
    this.#dataset = dataset;
    this.#stager = stager;
  }

  async prepare(signal: AbortSignal, samples = this.#dataset): Promise<void> {
    if (this.#serves(samples)) return;
    this.#empty();
    try {
      this.#gatherer = await this.#fill(samples, signal);
    } catch (error) {
      this.#empty();
      throw error;
    }
  }

  deliver(fields: Record<string, StoredRows>, load: Load): Promise<Record<string, DeviceBuffer>> {
    return (this.#gatherer as KernelGatherer).gather(fields, load);
  }

  close(): void {
    this.#resources[Symbol.dispose]();
  }

  #empty(): void {
    this.close();
    this.#resources = new Resources();
    this.#serves = () => false;
  }

  async #fill(dataset: Dataset<AnyFields>, signal: AbortSignal): Promise<KernelGatherer> {
    const { device } = this.#stager;
    const { anyColumn } = dataset;
    await dataset.verify(signal);
    const isPinned = this.name === 'pinned';
    const gatherer = new KernelGatherer(this.#stager, this.name, this.#resources);
    const uploader = new Uploader(this.#stager, signal);
    const columns = Object.values(dataset.columns).filter(
      (column): column is Column => column instanceof Column && column.length * column.rowBytes > 0,
    );
    // A view's own samples are cached, unless they vary, or the rows that it is a view of take less room.
    const cachesSamples =
      !this.#dataset.lineage.varies &&
      (columns.some(({ isLaidOut }) => !isLaidOut) ||
        sum(columns.map(({ length, rowBytes }) => length * rowBytes)) <=
          sum(columns.map(({ layout }) => sizeOf(pack(layout).stored))));

    await using storage = new Storage();
    for (const column of columns) {
      const packed = cachesSamples || !column.isLaidOut ? undefined : pack(column.layout);
      const unpacked = cachesSamples
        ? column
        : column.view({ length: column.storedRows, maps: [] }, dataset.owners);
      const content = packed ? Column.over(packed.stored, [storage]) : unpacked;
      const bytes = content.length * content.rowBytes;
      const base = this.#resources.own(
        await (isPinned
          ? device.allocShared('u8', bytes, UNCLEARED)
          : device.allocAsync('u8', bytes, UNCLEARED)),
      );
      await uploader.upload(base, content);
      await gatherer.place(column, {
        base,
        segments: packed?.segments ?? [{ rows: content.length, byte: 0, stride: column.rowBytes }],
      });
    }
    if (!cachesSamples) await gatherer.setView(anyColumn);
    this.#serves = (samples) =>
      cachesSamples ? samples === dataset : samples.anyColumn.table === anyColumn.table;
    return gatherer;
  }
}

function sizeOf(layout: Layout): number {
  return storedRows(layout) * byteLengthOf(layout);
}

/**
 * How all of a layout's rows lie in a cache. `stored` reads what the cache holds: the rows end to end, except for
 * overlapping windows, whose tokens are held once.
 */
function pack(layout: Layout): { stored: Layout; segments: Placement['segments'] } {
  const width = elementCount(layout.shape);
  const { bytes } = dtypes[layout.dtype];
  const segments = layout.segments
    .filter(({ rows }) => rows > 0)
    .map((segment) => ({ segment, step: segment.stride / dtypes[segment.dtype].bytes }));
  if (segments.every(({ step }) => step >= width))
    return { stored: layout, segments: [{ rows: storedRows(layout), byte: 0, stride: width * bytes }] };
  let end = 0;
  const runs = segments.map(({ segment, step }) => {
    const tokens = (segment.rows - 1) * step + width;
    const place = { rows: segment.rows, byte: end, stride: step * bytes };
    end += tokens * bytes;
    return { place, tokens: { ...segment, rows: tokens, stride: dtypes[segment.dtype].bytes } };
  });
  return {
    stored: { dtype: layout.dtype, shape: [], segments: runs.map(({ tokens }) => tokens) },
    segments: runs.map(({ place }) => place),
  };
}
