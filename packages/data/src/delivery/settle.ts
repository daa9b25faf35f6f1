import { mapValues } from '../storage/fields.js';

/** Like `Promise.all`, but a failure waits for the others, which may still be using memory. */
export async function finishAll<T>(work: readonly PromiseLike<T>[]): Promise<T[]> {
  if (work.length === 1) return [await (work[0] as PromiseLike<T>)];
  return (await Promise.allSettled(work)).map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
}

/** Maps the values of a record side by side, with {@link finishAll}. `change` must reject, and never throw. */
export async function mapValuesAsync<T, U>(
  record: Readonly<Record<string, T>>,
  change: (value: T, name: string) => Promise<U>,
): Promise<Record<string, U>> {
  const work = mapValues(record, change);
  const values = await finishAll(Object.values(work));
  let next = 0;
  return mapValues(work, () => values[next++] as U);
}

/** Runs `work` on each item, `width` at a time. After a failure it starts no more, and waits for those under way. */
export async function inParallel<T>(
  items: Iterator<T>,
  width: number,
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  let hasFailed = false;
  const lane = async () => {
    try {
      for (let step = items.next(); !step.done && !hasFailed; step = items.next()) await work(step.value);
    } catch (error) {
      hasFailed = true;
      throw error;
    }
  };
  await finishAll(Array.from({ length: width }, lane));
}

/** The numbers from 0 up to `end`, in steps. */
export function* steps(end: number, step: number): Generator<number> {
  for (let start = 0; start < end; start += step) yield start;
}
