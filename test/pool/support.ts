import { eventually, held } from '../conformance/support/rig.ts';

/**
 * A job whose device work lasts until the test ends it. Its result is `r` and its value, as in `'r1'`.
 * `options` records what is dropped and discarded.
 */
export function gatedJobs() {
  const jobs = new Map();
  const [started, dropped, discarded] = [[], [], []];
  const gateOf = async (value) => {
    await eventually(() => jobs.has(value)).toBe(true);
    return jobs.get(value).gate;
  };
  return {
    started,
    dropped,
    discarded,
    options: { onDrop: (value) => dropped.push(value), onDiscard: (result) => discarded.push(result) },
    work(value, stream, context) {
      started.push(value);
      jobs.set(value, { gate: held(stream), context });
      return `r${value}`;
    },
    signalOf: (value) => jobs.get(value).context.signal,
    /** Ends these jobs' device work in turn, each once it has started. */
    async finish(...values) {
      for (const value of values) {
        const gate = await gateOf(value);
        gate.release();
        await gate.event;
        await new Promise(setImmediate);
      }
    },
    fail: async (value, error) => (await gateOf(value)).fail(error),
  };
}

/** An async source of 0, 1, 2 ... that stalls for ever after `length` items, and counts the calls that it gets. */
export function countingSource(length = Number.POSITIVE_INFINITY) {
  const calls = { next: 0, return: 0 };
  const never = new Promise(() => {});
  const iterator = {
    next: () => (calls.next++ < length ? Promise.resolve({ done: false, value: calls.next - 1 }) : never),
    return() {
      calls.return++;
      return calls.next > length ? never : Promise.resolve({ done: true });
    },
  };
  return { calls, [Symbol.asyncIterator]: () => iterator };
}

export async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}
