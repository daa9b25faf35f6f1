import { type DeviceBuffer, dtypes, type GpuEvent, SharedBuffer } from 'gpu-streams';
import type { Crew, Selection } from '#native';
import { Column, type Layout } from '../storage/column.js';
import { byteLengthOf, elementCount } from '../storage/fields.js';
import { Storage } from '../storage/storage.js';
import { compileGather, gatherGeometry, widestUnit } from './gather-kernel.js';
import { gatherShared } from './staged-route.js';
import type { Streams } from './streams.js';

const FILL_CHUNK_BYTES = 32 * 2 ** 20;

/** What filling a cache takes. */
export interface CacheContext {
  crew: Crew;
  streams: Streams;
  place: 'pinned' | 'device';
  signal: AbortSignal;
  /** Called with everything that must be closed with the cache, as soon as it exists. */
  own<T extends { close(): void }>(resource: T): T;
}

/** Queues the gathering of the selected rows to the start of `target`. */
export type GatherCached = (target: DeviceBuffer, selection: Selection) => GpuEvent;

/** Copies a whole column to where a kernel can reach it. */
export async function cacheColumn(
  { layout, rowBytes }: Column,
  context: CacheContext,
): Promise<GatherCached> {
  const { streams, place, own } = context;
  const { device } = streams;
  const { source, stride, starts } = pack(layout);
  const unit = widestUnit([rowBytes, stride, ...starts.map(({ byte }) => byte)]);

  await using storage = new Storage();
  const column = new Column(source, storage);
  const shape = [column.length, elementCount(source.shape)];
  const cache = own(
    await (place === 'pinned'
      ? device.allocShared(layout.dtype, shape)
      : device.allocAsync(layout.dtype, shape)),
  );
  await fill(cache, column, context);

  const table = BigUint64Array.from(starts.flatMap(({ row, byte }) => [BigInt(row), BigInt(byte / unit)]));
  const segments = own(await device.allocAsync('u64', table.length));
  await streams.get('copy').write(segments, table);
  const kernel = await compileGather(device, layout.dtype, unit);
  own(kernel.program);

  const rowUnits = rowBytes / unit;
  return (target, { length, key, first, step, count }) => {
    const { lanes, tileUnits, size } = gatherGeometry(device, count, rowUnits, place === 'pinned');
    return streams
      .get('copy')
      .launch(kernel, size, [
        ...([target, cache, segments, starts.length] as const),
        ...([rowUnits, stride / unit, tileUnits, lanes] as const),
        ...([length, key === undefined ? 0 : 1, key ?? 0, first, step, count] as const),
      ]);
  };
}

/**
 * How a column lies in its cache: `source` reads what is stored, and `starts` says where each segment begins.
 * Rows are stored end to end, except for overlapping windows, whose tokens are stored once.
 */
function pack(layout: Layout): { source: Layout; stride: number; starts: { row: number; byte: number }[] } {
  const rowBytes = byteLengthOf(layout);
  if (layout.stride >= rowBytes) return { source: layout, stride: rowBytes, starts: [{ row: 0, byte: 0 }] };
  const tokenBytes = dtypes[layout.dtype].bytes;
  const source: Layout = { dtype: layout.dtype, shape: [], stride: tokenBytes, segments: [] };
  const starts = [];
  let next = { row: 0, byte: 0 };
  for (const segment of layout.segments.filter(({ rows }) => rows > 0)) {
    const bytes = (segment.rows - 1) * layout.stride + rowBytes;
    source.segments.push({ ...segment, rows: bytes / tokenBytes });
    starts.push(next);
    next = { row: next.row + segment.rows, byte: next.byte + bytes };
  }
  return { source, stride: layout.stride, starts };
}

async function fill(
  cache: DeviceBuffer,
  column: Column,
  { crew, streams, signal }: CacheContext,
): Promise<void> {
  const chunkRows = Math.min(Math.ceil(FILL_CHUNK_BYTES / column.rowBytes), column.length);
  for (let first = 0; first < column.length; first += chunkRows) {
    signal.throwIfAborted();
    const selection = column.range(first, Math.min(chunkRows, column.length - first));
    using part = cache.rows(first, first + selection.count);
    if (part instanceof SharedBuffer) {
      await gatherShared(part, column, selection, crew, streams);
    } else {
      using slot = await streams.device.allocShared(part.dtype, part.shape);
      await gatherShared(slot, column, selection, crew, streams);
      await streams.get('copy').copy(part, slot);
    }
  }
}
