// Which buffers a pipeline owns, and who still needs each.

import { isObject } from '#support';
import { DeviceBuffer } from '../../api/buffer.js';
import { VIEW } from '../../memory/view.js';

/** A buffer that a stage returned. It closes when the last of those who need it lets go. */
export class Share {
  readonly buffer: DeviceBuffer;
  /** For a view of another of the pipeline's buffers, the share of that one. */
  readonly base: Share | undefined;
  #holders = 0;

  constructor(buffer: DeviceBuffer, base: Share | undefined) {
    this.buffer = buffer;
    this.base = base;
    base?.hold();
  }

  hold(): void {
    this.#holders++;
  }

  release(): void {
    if (--this.#holders > 0) return;
    this.buffer.close();
    this.base?.release();
  }

  /**
   * Turns one hold into a buffer for the consumer to close. That is the buffer itself if nothing else depends on it.
   * Otherwise it is a lease, and closing that gives up the hold.
   */
  handOver(): DeviceBuffer {
    if (this.#holders === 1 && !this.base) return this.buffer;
    if (this.buffer.closed) {
      this.release();
      return this.buffer;
    }
    const lease = this.buffer.lease();
    const close = () => {
      if (lease.closed) return;
      DeviceBuffer.prototype.close.call(lease);
      this.release();
    };
    return Object.defineProperty(lease, 'close', { value: close });
  }
}

/** The shares of the buffers in a stage's result, given those of its input. */
export function sharesOf(result: unknown, ofInput: readonly Share[]): Share[] {
  const buffers: DeviceBuffer[] = [];
  replaceBuffers(result, (buffer) => {
    buffers.push(buffer);
    return buffer;
  });
  if (buffers.length === 0) return [];
  const known = new Map(ofInput.map((share) => [share.buffer, share]));
  const byKeeper = new Map<object, Share>();
  const index = (share: Share | undefined) => {
    for (; share; share = share.base) byKeeper.set(share.buffer[VIEW].keeper, share);
  };
  ofInput.forEach(index);
  // Views come after what they were made from, since that may be in the same result.
  const entries = buffers.map((buffer) => ({ buffer, keepers: buffer[VIEW].keepersAbove() }));
  entries.sort((a, b) => a.keepers.length - b.keepers.length);
  return entries.map(({ buffer, keepers }) => {
    const base = keepers.map((keeper) => byKeeper.get(keeper)).find(Boolean);
    const share = known.get(buffer) ?? new Share(buffer, base);
    index(share);
    return share;
  });
}

/**
 * Calls `replace` once for each buffer in a value, looking through arrays and plain objects at any depth. Only those
 * that hold a replaced buffer are copied.
 */
export function replaceBuffers(
  value: unknown,
  replace: (buffer: DeviceBuffer) => DeviceBuffer,
  seen = new Map<object, unknown>(),
): unknown {
  if (!isObject(value)) return value;
  if (seen.has(value)) return seen.get(value);
  seen.set(value, value);
  let result: object = value;
  if (value instanceof DeviceBuffer) {
    result = replace(value);
  } else if (Array.isArray(value) || isRecord(value)) {
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      const entry = value[key];
      const replaced = replaceBuffers(entry, replace, seen);
      if (Object.is(replaced, entry)) continue;
      if (result === value) result = Array.isArray(value) ? [...value] : { ...value };
      Reflect.set(result, key, replaced);
    }
  }
  seen.set(value, result);
  return result;
}

function isRecord(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
