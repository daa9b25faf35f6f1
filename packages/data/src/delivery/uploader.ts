import { type DeviceBuffer, SharedBuffer } from 'gpu-streams';
import { dtypes, finishAll, inParallel, limitConcurrency, steps, UNCLEARED } from '#support';
import { type Column, range } from '../storage/column.js';
import type { Stager } from './stager.js';

/** Slots come in few sizes, since page-locking one takes longer than filling it. */
const SLOT_BYTES = [2 ** 16, 2 ** 20, 2 ** 24];

export const CHUNK_BYTES = 2 ** 24;
/** With no room for this much, it is better to fail than to crawl. */
const MIN_CHUNK_BYTES = 2 ** 14;
const CHUNKS_AT_ONCE = 4;

/** Copies whole columns to a device, a few chunks at a time, so that the host memory that it takes is bounded. */
export class Uploader {
  readonly #stager: Stager;
  readonly #signal: AbortSignal | undefined;
  readonly #inTurn = limitConcurrency(CHUNKS_AT_ONCE);

  constructor(stager: Stager, signal: AbortSignal | undefined) {
    this.#stager = stager;
    this.#signal = signal;
  }

  /** Fills `target`, which may be of any dtype, with the column's bytes. `onRead` hears of each chunk of rows. */
  async upload(
    target: DeviceBuffer,
    column: Column,
    onRead?: (first: number, count: number) => Promise<void>,
  ): Promise<void> {
    if (target.byteLength === 0) return;
    const stager = this.#stager;
    const { bytes } = dtypes[target.dtype];
    const limit = Math.min(CHUNK_BYTES, Math.floor(stager.room / (2 * CHUNKS_AT_ONCE)));
    const chunkRows = Math.max(1, Math.floor(Math.max(limit, MIN_CHUNK_BYTES) / column.rowBytes));

    const uploadChunk = async (first: number) => {
      this.#signal?.throwIfAborted();
      const rows = range(column.length, first, Math.min(chunkRows, column.length - first));
      using part = target.subarray(
        (first * column.rowBytes) / bytes,
        ((first + rows.count) * column.rowBytes) / bytes,
      );
      if (part instanceof SharedBuffer) return await stager.gather(part, column, rows);
      const slotBytes =
        SLOT_BYTES.find((size) => size >= part.byteLength && size <= limit) ?? part.byteLength;
      using slot = await stager.device.allocShared(target.dtype, slotBytes / bytes, UNCLEARED);
      const filled = slot.subarray(0, part.length);
      await stager.gather(filled, column, rows);
      await finishAll([
        stager.stream('copy').copy(part, filled),
        Promise.resolve(onRead?.(first, rows.count)),
      ]);
    };
    await inParallel(steps(column.length, chunkRows), CHUNKS_AT_ONCE, (first) =>
      this.#inTurn(uploadChunk, first),
    );
  }
}
