export { default as limitConcurrency, type LimitFunction } from 'p-limit';

/** Like `Promise.all`, but a failure waits for the others, which may still be using memory. */
export async function finishAll<T>(work: readonly PromiseLike<T>[]): Promise<T[]> {
  if (work.length === 1) return [await (work[0] as PromiseLike<T>)];
  return (await Promise.allSettled(work)).map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
}

/** The numbers from 0 up to `end`, in steps. */
export function* steps(end: number, step: number): Generator<number> {
  for (let start = 0; start < end; start += step) yield start;
}

/**
 * Runs `work` on each item, `width` at a time, and takes an item only when it can start. After a failure it starts no
 * more, and waits for those under way.
 */
export async function inParallel<T>(
  items: IterableIterator<T>,
  width: number,
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  let hasFailed = false;
  const lane = async () => {
    for (const item of items) {
      if (hasFailed) return;
      await work(item).catch((error) => {
        hasFailed = true;
        throw error;
      });
    }
  };
  await finishAll(Array.from({ length: width }, lane));
}

/** Work that an object has to wait for as it closes. */
export class InFlight {
  readonly #ends = new Set<Promise<void>>();

  add<T>(work: Promise<T>): Promise<T> {
    const forget = () => void this.#ends.delete(end);
    const end: Promise<void> = work.then(forget, forget);
    this.#ends.add(end);
    return work;
  }

  /** Never rejects. */
  async ended(): Promise<void> {
    await Promise.all(this.#ends);
  }
}
